//! Lets a process that hosts the supervisor give the shell back and go on.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::{process, thread};

use anyhow::Result;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{self, ForkResult, Pid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGWINCH};
use signal_hook::iterator::Signals;

use crate::ui::kit;

/// The child's hold on the shell, which waits for the parent.
pub struct Shell(Arc<UnixStream>);

/// Returns in the child only, which has left the terminal's session. Call it before any thread starts.
pub fn fork() -> Result<Shell> {
    let (parent_end, child_end) = UnixStream::pair()?;
    // SAFETY: no other thread exists yet, so the child inherits no held lock.
    if let ForkResult::Parent { child } = unsafe { unistd::fork() }? {
        drop(child_end);
        process::exit(stand_in_for(child, parent_end)?);
    }
    drop(parent_end);
    unistd::setsid()?;
    let line = Arc::new(child_end);
    thread::spawn({
        let line = line.clone();
        // If the parent is killed, the shell has the terminal again: the same as a hang-up.
        move || (&*line).read(&mut [0]).map(|_| kill(Pid::this(), Signal::SIGHUP))
    });
    Ok(Shell(line))
}

impl Shell {
    pub fn give_back(self) -> Result<()> {
        kit::let_go()?;
        // Holding the shell's folder would keep its disk from being unmounted.
        std::env::set_current_dir("/")?;
        let _ = (&*self.0).write_all(b"!");
        Ok(())
    }
}

/// Passes signals on until the child ends or lets go, and gives the exit code for the shell.
fn stand_in_for(child: Pid, mut line: UnixStream) -> Result<i32> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM, SIGWINCH])?;
    thread::spawn(move || {
        for signal in signals.forever() {
            let _ = kill(child, Signal::try_from(signal).ok());
        }
    });
    if line.read_exact(&mut [0]).is_ok() {
        return Ok(0);
    }
    Ok(match waitpid(child, None)? {
        WaitStatus::Exited(_, code) => code,
        _ => 1,
    })
}
