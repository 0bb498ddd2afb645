//! Starts a wall's process, and ends it: gently if it can, and always completely.

use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream as StdUnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

const GRACE: Duration = Duration::from_secs(5);
const START_PATIENCE: Duration = Duration::from_secs(60);

/// A command that raises the walls, not yet started.
pub(super) struct Launch {
    pub command: Command,
    /// The only descriptors that it inherits. The first is its end of the lifeline.
    pub inherited: Vec<OwnedFd>,
    lifeline: StdUnixStream,
    fix: &'static str,
}

impl Launch {
    pub fn new(wall: &Path, fix: &'static str) -> Result<Self> {
        let (lifeline, inside) = StdUnixStream::pair()?;
        let mut command = Command::new(wall);
        // Its own process group keeps the terminal's Ctrl-C and hang-up away from it.
        command.env_clear().process_group(0).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(Self { command, inherited: vec![inside.into()], lifeline, fix })
    }

    pub fn lifeline(&self) -> RawFd {
        self.inherited[0].as_raw_fd()
    }
}

/// A running sandbox. Dropping it kills everything inside.
pub struct Enclos {
    child: Child,
    /// The guardian inside holds the other end: a byte asks it to stop the program, and the end of file to kill it.
    lifeline: UnixStream,
}

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

pub(super) async fn spawn(launch: Launch) -> Result<(Enclos, Pipes)> {
    let Launch { mut command, inherited, lifeline, fix } = launch;
    let numbers: Vec<RawFd> = inherited.iter().map(AsRawFd::as_raw_fd).collect();
    // SAFETY: the closure only calls fcntl, which is async-signal-safe, on descriptors that
    // `inherited` keeps open until after the fork.
    unsafe {
        command.pre_exec(move || {
            for number in &numbers {
                fcntl(BorrowedFd::borrow_raw(*number), FcntlArg::F_SETFD(FdFlag::empty()))?;
            }
            Ok(())
        });
    }
    let mut child = command.spawn().context("cannot start the bac")?;
    drop(inherited);
    let (Some(stdin), Some(stdout), Some(mut stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        bail!("the bac has no pipes");
    };
    lifeline.set_nonblocking(true)?;
    let mut lifeline = UnixStream::from_std(lifeline)?;
    if timeout(START_PATIENCE, lifeline.read_u8())
        .await
        .context("the bac did not start in a minute")?
        .is_err()
    {
        let mut complaint = String::new();
        let _ = timeout(GRACE, (&mut stderr).take(2000).read_to_string(&mut complaint)).await;
        bail!("the bac did not start ({}); {fix}", complaint.trim());
    }
    Ok((Enclos { child, lifeline }, Pipes { stdin, stdout, stderr }))
}

impl Enclos {
    /// The program's exit code, or 128 plus the signal that killed it. Safe to cancel.
    pub async fn wait(&mut self) -> Result<i32> {
        let status = self.child.wait().await?;
        // Where there is no pid namespace, this is what ends the program's children.
        let _ = self.lifeline.shutdown().await;
        Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)))
    }

    /// Sends SIGTERM, and kills what is left after a grace period.
    pub async fn stop(&mut self) -> Result<i32> {
        let _ = self.lifeline.write_u8(b'T').await;
        if let Ok(code) = timeout(GRACE, self.wait()).await {
            return code;
        }
        self.child.start_kill()?;
        self.wait().await
    }
}
