//! Runs inside the walls: makes a terminal there, starts a shell on it, and joins it to the enclos's own streams.
//! So every wall has a terminal in the same way, and no process inside ever holds the operatrice's.

use std::convert::Infallible;
use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Child, Command};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc;
use nix::pty::{Winsize, openpty};
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::sys::termios::{InputFlags, SetArg, tcgetattr, tcsetattr};

use crate::base::process::exit_code;
use crate::model::records::{TerminalInput, TerminalSize};

pub const COMMAND: &str = "enclos-terminal";
/// By their full paths, which no bee can write.
const BASH: [&str; 2] = ["/bin/bash", "/usr/bin/bash"];
const SH: &str = "/bin/sh";
const TERMINFO: [&str; 2] = ["/lib/terminfo", "/usr/share/terminfo"];
/// How long a job that outlives the shell may keep the terminal open.
const LINGER: Duration = Duration::from_secs(2);

const VARIABLES: &[(&str, &str)] = &[
    // What the client's filter lets through.
    ("TERM", "xterm-256color"),
    // The bee neither plants a history or a key binding, nor reads what was typed.
    ("HISTFILE", "/dev/null"),
    ("INPUTRC", "/dev/null"),
    ("BASH_SILENCE_DEPRECATION_WARNING", "1"),
    // A plain `git status` or `git log` would run the programs that the bee has named there.
    ("GIT_CONFIG_PARAMETERS", "'core.fsmonitor=false' 'core.hookspath=/dev/null'"),
];

#[derive(clap::Args)]
pub struct Args {
    /// For the prompt.
    name: String,
    columns: u16,
    rows: u16,
}

/// Standard input carries a `TerminalInput` on each line, and standard output the terminal's bytes.
pub fn run(Args { name, columns, rows }: Args) -> Result<Infallible> {
    let pty = openpty(&window(TerminalSize { columns, rows }), None).context("no terminal can be made")?;
    for end in [&pty.master, &pty.slave] {
        fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    }
    let mut modes = tcgetattr(&pty.slave)?;
    modes.input_flags |= InputFlags::IUTF8;
    tcsetattr(&pty.slave, SetArg::TCSANOW, &modes)?;
    let mut shell = start(shell(&name), pty.slave.into())?;

    let master = File::from(pty.master);
    let (keyboard, (ended, has_ended)) = (master.try_clone()?, mpsc::channel());
    thread::spawn(move || type_on(keyboard));
    thread::spawn(move || ended.send(print(master)));
    let status = shell.wait()?;
    let _ = has_ended.recv_timeout(LINGER);
    process::exit(exit_code(status))
}

/// It reads no start-up file: those are in the bee's HOME.
fn shell(name: &str) -> Command {
    let bash = BASH.into_iter().find(|bash| Path::new(bash).exists());
    let mut shell = Command::new(bash.unwrap_or(SH));
    match bash {
        Some(_) => {
            shell.args(["--noprofile", "--norc"]).env("PS1", format!(r"\[\e[1;33m\]{name}\[\e[m\] \w $ "))
        }
        None => shell.env_remove("ENV").env("PS1", format!("{name} $ ")),
    };
    shell
        .arg("-i")
        .env("SHELL", bash.unwrap_or(SH))
        .env_remove("PROMPT_COMMAND")
        .envs(VARIABLES.iter().copied());
    shell.env("GIT_PAGER", if which::which("less").is_ok() { "less" } else { "cat" });
    // Otherwise `~/.terminfo` comes first.
    let terminfo = TERMINFO.into_iter().find(|folder| Path::new(folder).exists());
    shell.envs(terminfo.map(|folder| ("TERMINFO", folder)));
    shell
}

fn start(mut shell: Command, terminal: File) -> Result<Child> {
    shell.stdin(terminal.try_clone()?).stdout(terminal.try_clone()?).stderr(terminal);
    // SAFETY: the calls on signals, setsid and ioctl are async-signal-safe, and the closure allocates nothing.
    unsafe {
        shell.pre_exec(|| {
            // A supervisor that was started with `&` or nohup ignores these, and so would every command.
            for ignored in [Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTSTP] {
                signal(ignored, SigHandler::SigDfl)?;
            }
            // Podman's init blocks those of job control.
            SigSet::empty().thread_set_mask()?;
            nix::unistd::setsid()?;
            nix::errno::Errno::result(libc::ioctl(0, libc::TIOCSCTTY as _, 0))?;
            Ok(())
        });
    }
    shell.spawn().with_context(|| format!("cannot run {}", shell.get_program().display()))
}

fn type_on(mut master: File) -> Result<()> {
    for line in io::stdin().lock().lines() {
        match serde_json::from_str(&line?)? {
            TerminalInput::Keys(keys) => master.write_all(&BASE64_STANDARD.decode(keys)?)?,
            TerminalInput::Resize(size) => {
                // SAFETY: the request reads one `Winsize`, which outlives the call.
                unsafe { libc::ioctl(master.as_raw_fd(), libc::TIOCSWINSZ as _, &window(size)) };
            }
        }
    }
    Ok(())
}

/// Not through `Stdout`, which would hold a prompt back until its line ends.
fn print(mut master: File) -> io::Result<()> {
    let (mut out, mut buffer) = (File::from(io::stdout().as_fd().try_clone_to_owned()?), [0; 1 << 14]);
    while let length @ 1.. = master.read(&mut buffer)? {
        out.write_all(&buffer[..length])?;
    }
    Ok(())
}

fn window(TerminalSize { columns, rows }: TerminalSize) -> Winsize {
    Winsize { ws_col: columns, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 }
}
