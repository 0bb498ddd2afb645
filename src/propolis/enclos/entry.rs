//! The first of our code to run inside the walls. It sets the limits and leaves a guardian behind, then becomes the program.
//! All that it hands the supervisor is handed before the program starts.

use std::convert::Infallible;
use std::fs::File;
use std::io::Read;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{self, Command};

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::socket::{Backlog, listen};
use nix::sys::wait::waitpid;
use nix::unistd::{self, ForkResult, Pid};

use super::lifeline::{self, ProgramSpec};
use super::{gauge, inside, seccomp, transparent};

pub const COMMAND: &str = "enclos-entry";
const LAST_MACOS_PID: i32 = 99_999;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Args {
    #[arg(long, value_parser = clap::value_parser!(RawFd).range(3..))]
    lifeline: Option<RawFd>,
    /// For a wall that passes no descriptor on.
    #[arg(long)]
    socket: Option<PathBuf>,
}

/// Must be called before any thread starts.
pub fn run(args: Args) -> Result<Infallible> {
    let lifeline = match args.lifeline {
        // SAFETY: the launcher left this descriptor open for us, and nothing else in this process uses it.
        Some(number) => unsafe { UnixStream::from_raw_fd(number) },
        None => {
            UnixStream::connect(args.socket.unwrap_or_default()).context("the supervisor is out of reach")?
        }
    };
    if cfg!(target_os = "macos") {
        close_others(lifeline.as_raw_fd())?;
    }
    let spec = ProgramSpec::read(&lifeline)?;
    // First, so that the supervisor works on it meanwhile, and the guardian inherits none of its sockets.
    let network = spec.transparent.then(|| transparent::offer(&lifeline)).transpose()?;
    restrict(&spec)?;
    // Fails only for a session leader, which already leads its group.
    let _ = unistd::setpgid(Pid::from_raw(0), Pid::from_raw(0));
    leave_guardian(&lifeline, if spec.stops_on_interrupt { Signal::SIGINT } else { Signal::SIGTERM })?;

    let mut handed = gauge::handles(spec.var_in_memory.as_deref())?;
    if spec.relay {
        // The supervisor accepts on it directly, so no process inside copies the bytes.
        let relay = std::net::TcpListener::bind(inside::RELAY).context("the relay cannot listen")?;
        listen(&relay, Backlog::MAXCONN)?;
        handed.push(OwnedFd::from(relay));
    }
    network.map_or(Ok(()), transparent::Pending::wait)?;
    lifeline::hand(&lifeline, 0, &handed)?;
    drop((lifeline, handed));
    let error = Command::new(&spec.program).args(&spec.args).env_clear().envs(spec.environment).exec();
    eprintln!("cannot run {} in the enclos: {error}", spec.program.display());
    process::exit(127)
}

/// macOS marks a new socket close-on-exec only in a second step, so one of the supervisor's can have come along.
fn close_others(own: RawFd) -> Result<()> {
    let listed = std::fs::read_dir("/dev/fd").context("cannot list the open descriptors")?.flatten();
    let open: Vec<RawFd> = listed.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for number in open.into_iter().filter(|number| *number > 2 && *number != own) {
        // SAFETY: nothing in this process uses it. That of the listing itself is closed already, which does no harm.
        unsafe { nix::libc::close(number) };
    }
    Ok(())
}

fn restrict(spec: &ProgramSpec) -> Result<()> {
    // A core dump could go to a handler that runs on the host.
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    // On macOS the process limit would count all of the user's.
    #[cfg(target_os = "linux")]
    {
        // The gauge ends the cycle, and says why. This only holds a fork bomb until it looks.
        let most =
            nix::sys::resource::getrlimit(Resource::RLIMIT_NPROC)?.1.min(2 * u64::from(spec.processes));
        setrlimit(Resource::RLIMIT_NPROC, most, most)?;
        // If the host runs out of memory first, a bee goes before the supervisor or a Gateway.
        let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    }
    if spec.filter { seccomp::apply() } else { Ok(()) }
}

/// Two forks, so that the program has no child that it did not start.
fn leave_guardian(lifeline: &UnixStream, stop: Signal) -> Result<()> {
    let group = unistd::getpid();
    // Seen, not assumed: Seatbelt refuses a signal to the supervisor, which is this same user's.
    let fenced = cfg!(target_os = "macos")
        && unistd::getppid().as_raw() > 1
        && kill(unistd::getppid(), None) == Err(Errno::EPERM);
    // SAFETY: this process has a single thread.
    if let ForkResult::Parent { child } = unsafe { unistd::fork() }? {
        return Ok(waitpid(child, None).map(drop)?);
    }
    unistd::setsid()?;
    // SAFETY: as above.
    if unsafe { unistd::fork() }?.is_child() {
        guard(lifeline, group, stop)?;
        if fenced {
            sweep();
        }
    }
    process::exit(0)
}

fn guard(mut lifeline: &UnixStream, group: Pid, stop: Signal) -> Result<()> {
    // The supervisor reads the program's output to its end, so the guardian must not hold it open.
    let null = File::options().read(true).write(true).open("/dev/null")?;
    unistd::dup2_stdin(&null)?;
    unistd::dup2_stdout(&null)?;
    unistd::dup2_stderr(&null)?;
    while lifeline.read_exact(&mut [0]).is_ok() {
        let _ = killpg(group, stop);
    }
    let _ = killpg(group, Signal::SIGKILL);
    Ok(())
}

/// macOS has no pid namespace to end a process that left the group. But only the processes of this
/// sandbox can be signalled from it, so they are the pids for which `kill` succeeds.
fn sweep() {
    // `kill` also succeeds on anyone's zombie, which does no harm. `getpgid` finds none of those.
    let is_other = |pid: &Pid| *pid != unistd::getpid() && unistd::getpgid(Some(*pid)).is_ok();
    let others = || (2..=LAST_MACOS_PID).map(Pid::from_raw).filter(is_other);
    // Again, for what was forked during a pass.
    for _ in 0..10 {
        if others().filter(|pid| kill(*pid, Signal::SIGKILL).is_ok()).count() == 0 {
            return;
        }
    }
}
