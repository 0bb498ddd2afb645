//! What only the shell's own job can do with the terminal: run another program on it, and stop for Ctrl-Z.
//! It never draws.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{getpgrp, getsid, tcgetpgrp};
use serde::{Deserialize, Serialize};
use signal_hook::SigId;
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::base::process::exit_code;

/// The kernel drops a stop that no shell would see, and nothing says so.
const STOP_PATIENCE: Duration = Duration::from_secs(1);
/// `kill %1` sends two signals, whose handlers may run in either order.
const SIGNAL_PATIENCE: Duration = Duration::from_millis(100);

pub trait Foreground {
    /// Waits for the program's end, and gives its exit code as a shell would.
    fn run(&self, invocation: &Invocation) -> Result<i32>;

    /// Whether a shell waits behind the screen.
    fn can_suspend(&self) -> bool;

    /// Waits for `fg`. False means that the job was told to end, and must leave the terminal alone.
    fn suspend(&self) -> bool;
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Invocation {
    pub program: OsString,
    pub args: Vec<OsString>,
    pub folder: Option<PathBuf>,
}

/// For a process that is itself the shell's job, and holds nothing that must go on while it is stopped.
pub struct ThisProcess;

impl Foreground for ThisProcess {
    fn run(&self, Invocation { program, args, folder }: &Invocation) -> Result<i32> {
        // The keyboard's signals reach the whole job, and are meant for that program.
        let _caught = Caught::new(&[SIGINT, SIGQUIT])?;
        let mut command = Command::new(program);
        if let Some(folder) = folder {
            command.current_dir(folder);
        }
        let status =
            command.args(args).status().with_context(|| format!("cannot run {}", program.display()))?;
        Ok(exit_code(status))
    }

    /// A shell gives each job a group of its own. What sshd or tmux starts is in the group that leads the session.
    fn can_suspend(&self) -> bool {
        getsid(None).is_ok_and(|session| session != getpgrp()) && has_terminal()
    }

    fn suspend(&self) -> bool {
        let Ok(ended) = Caught::new(&[SIGHUP, SIGTERM]) else { return true };
        loop {
            let Ok(continued) = Caught::new(&[SIGCONT]) else { return true };
            if killpg(getpgrp(), Signal::SIGTSTP).is_err() || !continued.within(STOP_PATIENCE) {
                return has_terminal();
            }
            if has_terminal() {
                return !ended.has_come();
            }
            // Otherwise this was `bg`, and a screen cannot run there.
            if ended.within(SIGNAL_PATIENCE) {
                return false;
            }
        }
    }
}

fn has_terminal() -> bool {
    tcgetpgrp(io::stdin()) == Ok(getpgrp())
}

/// Notes some signals for as long as it lives. They no longer end the process, even afterwards.
pub struct Caught {
    flag: Arc<AtomicBool>,
    handlers: Vec<SigId>,
}

impl Caught {
    pub fn new(signals: &[i32]) -> io::Result<Self> {
        let flag = Arc::<AtomicBool>::default();
        let handlers = signals.iter().map(|signal| signal_hook::flag::register(*signal, flag.clone()));
        Ok(Self { handlers: handlers.collect::<io::Result<_>>()?, flag })
    }

    pub fn has_come(&self) -> bool {
        self.flag.load(Ordering::SeqCst)
    }

    fn within(&self, limit: Duration) -> bool {
        let start = Instant::now();
        loop {
            // Before the look, since the process may have been stopped for hours since the last one.
            let is_late = start.elapsed() > limit;
            thread::sleep(Duration::from_millis(5));
            if self.has_come() || is_late {
                return self.has_come();
            }
        }
    }
}

impl Drop for Caught {
    fn drop(&mut self) {
        for handler in self.handlers.drain(..) {
            signal_hook::low_level::unregister(handler);
        }
    }
}
