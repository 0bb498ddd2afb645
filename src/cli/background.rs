//! Lets a process that hosts the supervisor give the shell back and go on.
//! It leaves a stand-in as the shell's job, so that neither Ctrl-Z nor an editor ever stops the supervisor.

use std::io::{BufRead, BufReader, Write};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, Receiver};
use std::{process, thread};

use anyhow::{Context, Error, Result};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{self, ForkResult, Pid};
use serde::Serialize;
use serde::de::DeserializeOwned;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGWINCH};
use signal_hook::iterator::Signals;

use crate::ui::kit::{self, Foreground, Invocation, ThisProcess};

/// Names the child's end of the line to its stand-in, across an exec.
const LINE: &str = "OPENCOMB_STAND_IN";

/// A Ctrl-C that was meant for an editor may be handled after its end, so this is never cleared.
static HAS_LENT: AtomicBool = AtomicBool::new(false);
static IS_SUSPENDED: AtomicBool = AtomicBool::new(false);

/// The child's hold on the shell, which waits for the stand-in.
pub struct Shell {
    line: UnixStream,
    answers: Receiver<String>,
}

/// From the child to its stand-in, as a line of JSON.
#[derive(Serialize, serde::Deserialize)]
enum Order<I> {
    Run(I),
    CanSuspend,
    Suspend,
    Leave,
}

/// Returns in the child only, which has left the terminal's session. Call it before any thread starts, and before
/// anything that must not be done twice: on macOS the child starts this program again.
pub fn fork() -> Result<Shell> {
    let line = match std::env::var(LINE).ok().and_then(|number| number.parse().ok()) {
        Some(number @ 3..) => take_line(number)?,
        _ => split()?,
    };
    unistd::setsid()?;
    let ((sender, answers), reader) = (mpsc::channel(), BufReader::new(line.try_clone()?));
    thread::spawn(move || {
        reader.lines().map_while(Result::ok).for_each(|answer| drop(sender.send(answer)));
        // If the stand-in is killed, the shell has the terminal again: the same as a hang-up.
        kill(Pid::this(), Signal::SIGHUP)
    });
    Ok(Shell { line, answers })
}

fn split() -> Result<UnixStream> {
    let (parent_end, line) = UnixStream::pair()?;
    // SAFETY: no other thread exists yet, so the child inherits no held lock.
    if let ForkResult::Parent { child } = unsafe { unistd::fork() }? {
        drop(line);
        process::exit(stand_in_for(child, &parent_end)?);
    }
    // Apple's frameworks, which check certificates, abort in a process that was forked with no exec.
    if cfg!(target_os = "macos") {
        fcntl(&line, FcntlArg::F_SETFD(FdFlag::empty()))?;
        let mut again = process::Command::new(std::env::current_exe()?);
        let error = again.args(std::env::args_os().skip(1)).env(LINE, line.as_raw_fd().to_string()).exec();
        return Err(error).context("cannot start this program again");
    }
    Ok(line)
}

fn take_line(number: RawFd) -> Result<UnixStream> {
    // SAFETY: no other thread exists yet, and `split` left this descriptor open for us alone.
    let line = unsafe {
        std::env::remove_var(LINE);
        UnixStream::from_raw_fd(number)
    };
    fcntl(&line, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    Ok(line)
}

impl Shell {
    pub fn give_back(self) -> Result<()> {
        kit::let_go()?;
        // Holding the shell's folder would keep its disk from being unmounted.
        std::env::set_current_dir("/")?;
        let _ = send(&self.line, &Order::<()>::Leave);
        Ok(())
    }

    fn ask<T: DeserializeOwned>(&self, order: &Order<&Invocation>) -> Result<T> {
        send(&self.line, order)?;
        Ok(serde_json::from_str(&self.answers.recv().context("the terminal is gone")?)?)
    }
}

impl Foreground for Shell {
    fn run(&self, invocation: &Invocation) -> Result<i32> {
        self.ask::<Result<i32, String>>(&Order::Run(invocation))?.map_err(Error::msg)
    }

    fn can_suspend(&self) -> bool {
        self.ask(&Order::CanSuspend).unwrap_or(false)
    }

    fn suspend(&self) -> bool {
        self.ask(&Order::Suspend).unwrap_or(false)
    }
}

/// Passes signals on and takes orders until the child ends or lets go, and gives the exit code for the shell.
fn stand_in_for(child: Pid, line: &UnixStream) -> Result<i32> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM, SIGWINCH])?;
    thread::spawn(move || {
        for signal in signals.forever() {
            // Either would stop a hosted supervisor, and every cycle with it.
            let signal = match signal {
                SIGINT if HAS_LENT.load(SeqCst) => continue,
                SIGTERM if IS_SUSPENDED.load(SeqCst) => SIGHUP,
                other => other,
            };
            let _ = kill(child, Signal::try_from(signal).ok());
        }
    });
    for order in BufReader::new(line).lines().map_while(Result::ok) {
        // A child that has died takes no answer, and shows at the next read.
        let _ = match serde_json::from_str(&order)? {
            Order::Run(invocation) => {
                HAS_LENT.store(true, SeqCst);
                send(line, &ThisProcess.run(&invocation).map_err(|error| format!("{error:#}")))
            }
            Order::CanSuspend => send(line, &ThisProcess.can_suspend()),
            Order::Suspend => {
                IS_SUSPENDED.store(true, SeqCst);
                let is_back = ThisProcess.suspend();
                IS_SUSPENDED.store(!is_back, SeqCst);
                send(line, &is_back)
            }
            Order::Leave => return Ok(0),
        };
    }
    Ok(match waitpid(child, None)? {
        WaitStatus::Exited(_, code) => code,
        _ => 1,
    })
}

fn send(mut line: &UnixStream, message: &impl Serialize) -> Result<()> {
    Ok(line.write_all(format!("{}\n", serde_json::to_string(message)?).as_bytes())?)
}
