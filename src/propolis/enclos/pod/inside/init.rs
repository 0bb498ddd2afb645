//! PID 1 of the bee's container. It starts an entry for each run, reaps, and ends when the agent hangs up.
//! The kernel then kills all that is left, and no process of the bee's can signal or read this one.

use std::collections::HashMap;
use std::io::Write;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::{fs, thread};

use anyhow::{Result, anyhow};
use command_fds::CommandFdExt;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use parking_lot::Mutex;
use signal_hook::consts::SIGCHLD;
use signal_hook::iterator::Signals;

use super::stream;
use crate::propolis::enclos::{entry, inside, lifeline};

/// In the volume that the two containers share.
pub const SOCKET: &str = "init.sock";
/// For cgroups of version 2, and of version 1.
const MEMORY_EVENTS: [&str; 2] = ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"];

/// Each run's socket, on which its exit code goes, and then whether the kernel has killed anything for memory.
type Runs = Mutex<HashMap<Pid, UnixStream>>;

pub fn run() -> Result<()> {
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_dumpable(false)?;
    let agent = stream::connect(&Path::new(inside::OWN).join(SOCKET))?;
    let (runs, mut children) = (Arc::new(Runs::default()), Signals::new([SIGCHLD])?);
    let reaped = runs.clone();
    thread::spawn(move || children.forever().for_each(|_| reap(&reaped)));
    while let (Some(_), handed) = lifeline::receive(agent.as_raw_fd())? {
        start(handed, &runs)?;
    }
    Ok(())
}

fn start(handed: Vec<OwnedFd>, runs: &Runs) -> Result<()> {
    let [stdin, stdout, stderr, lifeline, ending] =
        handed.try_into().map_err(|_| anyhow!("it handed nothing over"))?;
    let mut command = Command::new(inside::OPENCOMB);
    command
        .args([entry::COMMAND, "--lifeline", &lifeline.as_raw_fd().to_string()])
        .preserved_fds(vec![lifeline]);
    command.env_clear().current_dir(inside::WORKSPACE).stdin(stdin).stdout(stdout).stderr(stderr);
    // Held, so that a program that ends at once is known by the time that it is reaped.
    let mut runs = runs.lock();
    runs.insert(Pid::from_raw(command.spawn()?.id().try_into()?), ending.into());
    Ok(())
}

fn reap(runs: &Runs) {
    let mut runs = runs.lock();
    loop {
        let (pid, code) = match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Ok(WaitStatus::Exited(pid, code)) => (pid, code as u8),
            Ok(WaitStatus::Signaled(pid, signal, _)) => (pid, 128 + signal as u8),
            Ok(WaitStatus::StillAlive) | Err(nix::errno::Errno::ECHILD) => return,
            _ => continue,
        };
        runs.remove(&pid).map(|mut ending| ending.write_all(&[code, ran_out_of_memory().into()]));
    }
}

/// A node may report such a kill as a plain error.
fn ran_out_of_memory() -> bool {
    let events: String = MEMORY_EVENTS.iter().filter_map(|file| fs::read_to_string(file).ok()).collect();
    events.lines().filter_map(|line| line.strip_prefix("oom_kill ")).any(|count| count != "0")
}
