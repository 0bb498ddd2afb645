//! The first of our code to run inside the walls. It leaves a guardian and a relay behind, then becomes the program.
//! It holds no secret: a program that kills the relay only loses its own way out.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::thread;

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, killpg};
use nix::sys::wait::waitpid;
use nix::unistd::{self, ForkResult, Pid};

pub const COMMAND: &str = "enclos-entry";

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_parser = clap::value_parser!(RawFd).range(3..))]
    lifeline: RawFd,
    #[arg(long)]
    relay_to: Option<PathBuf>,
    program: PathBuf,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

pub(super) fn arguments(lifeline: RawFd, relay_to: Option<&Path>, program: &Path) -> Vec<OsString> {
    let mut words: Vec<OsString> = vec![COMMAND.into(), "--lifeline".into(), lifeline.to_string().into()];
    words.extend(relay_to.into_iter().flat_map(|socket| ["--relay-to".into(), socket.into()]));
    words.extend(["--".into(), program.into()]);
    words
}

/// Must be called before any thread starts.
pub fn run(args: Args) -> Result<Infallible> {
    // SAFETY: the launcher left this descriptor open for us, and nothing else in this process uses it.
    let mut lifeline = unsafe { UnixStream::from_raw_fd(args.lifeline) };
    // Bound before the program starts, so that its first connection cannot be too early.
    let relay = match args.relay_to {
        Some(door) => Some((TcpListener::bind(super::RELAY).context("the relay cannot listen")?, door)),
        None => None,
    };
    // Fails only for a session leader, which already leads its group.
    let _ = unistd::setpgid(Pid::from_raw(0), Pid::from_raw(0));
    let group = unistd::getpid();

    // Two forks, so that the program has no child that it did not start.
    // SAFETY: this process has a single thread.
    match unsafe { unistd::fork() }? {
        ForkResult::Parent { child } => drop(waitpid(child, None)?),
        ForkResult::Child => {
            unistd::setsid()?;
            // SAFETY: as above.
            if unsafe { unistd::fork() }?.is_child() {
                guard(lifeline, group, relay)?;
            }
            process::exit(0);
        }
    }
    lifeline.write_all(b"R")?;
    drop((lifeline, relay));
    let error = Command::new(&args.program).args(&args.args).exec();
    eprintln!("cannot run {} in the enclos: {error}", args.program.display());
    process::exit(127)
}

fn guard(mut lifeline: UnixStream, group: Pid, relay: Option<(TcpListener, PathBuf)>) -> Result<()> {
    // The supervisor reads the program's output to its end, so the guardian must not hold it open.
    let null = File::options().read(true).write(true).open("/dev/null")?;
    unistd::dup2_stdin(&null)?;
    unistd::dup2_stdout(&null)?;
    unistd::dup2_stderr(&null)?;
    if let Some((listener, door)) = relay {
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let door = door.clone();
                let _ = thread::Builder::new().spawn(move || carry(&client, &UnixStream::connect(door)?));
            }
        });
    }
    while lifeline.read_exact(&mut [0]).is_ok() {
        let _ = killpg(group, Signal::SIGTERM);
    }
    Ok(killpg(group, Signal::SIGKILL)?)
}

fn carry(client: &TcpStream, door: &UnixStream) -> io::Result<()> {
    client.set_nodelay(true)?;
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || {
            let _ = pump(client, door);
            door.shutdown(Shutdown::Write)
        })?;
        let _ = pump(door, client);
        client.shutdown(Shutdown::Write)
    })
}

/// `io::copy` with a larger buffer, for fewer system calls.
fn pump(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(()),
            length => to.write_all(&buffer[..length])?,
        }
    }
}
