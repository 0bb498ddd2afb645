//! Starts a wall's process, and ends it: gently if it can, and always completely.
//! It knows nothing of any one wall.

use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream as StdUnixStream;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use command_fds::CommandFdExt;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, UnixListener, UnixStream};
use tokio::process::{Child, Command};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::contrat::Limits;
use super::enveloppe::Pipes;
use super::etc::Tree;
use super::exit::{Exceeded, Exit};
use super::gauge::{self, Gauge, HostGauge};
use super::launch_group::LaunchGroup;
use super::lifeline::{self, ProgramSpec};
use super::{entry, transparent};
use crate::base::process::exit_code;
use crate::base::text;
use crate::propolis::door_access::DoorAccess;

const GRACE: Duration = Duration::from_secs(5);
const START_TIMEOUT: Duration = Duration::from_secs(60);
const END_TIMEOUT: Duration = Duration::from_secs(60);

/// A command that raises the walls, not yet started.
pub(super) struct WallCommand {
    pub command: Command,
    /// The only descriptors that it inherits. The first is its end of `line`.
    inherited: Vec<OwnedFd>,
    line: StdUnixStream,
    /// Set for a wall whose process is a warden. `line` then goes to the warden, and the entry connects here.
    pub entry_listener: Option<UnixListener>,
    /// What it mounts as `/etc`, which must outlast the enclos.
    pub etc: Option<Arc<Tree>>,
    /// Set for a wall that can leave a child behind if it is killed as it starts.
    pub needs_launch_group: bool,
    spec: ProgramSpec,
    fix: &'static str,
}

impl WallCommand {
    pub fn new(wall: &Path, spec: ProgramSpec, fix: &'static str) -> Result<Self> {
        let (line, far) = StdUnixStream::pair()?;
        let mut command = Command::new(wall);
        // Its own process group keeps the terminal's Ctrl-C and hang-up away from it.
        command.env_clear().process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(Self {
            command,
            inherited: vec![far.into()],
            line,
            entry_listener: None,
            etc: None,
            needs_launch_group: false,
            spec,
            fix,
        })
    }

    /// The number under which the command finds its end of the line.
    pub fn line(&self) -> String {
        self.inherited[0].as_raw_fd().to_string()
    }

    /// The number under which the command finds `descriptor`.
    pub fn pass(&mut self, descriptor: impl Into<OwnedFd>) -> String {
        self.inherited.push_mut(descriptor.into()).as_raw_fd().to_string()
    }

    /// Ends the command with the entry, which `opencomb` runs inside.
    pub fn enter(&mut self, opencomb: &Path) {
        let line = self.line();
        self.command.arg(opencomb).args([entry::COMMAND, "--lifeline", &line]);
    }
}

/// A running sandbox. Dropping it kills everything inside.
pub(super) struct Process {
    child: Child,
    lifeline: UnixStream,
    /// A warden removes its container at the end of file, so it is never killed itself.
    warden: Option<UnixStream>,
    gauge: HostGauge,
    watcher: JoinSet<Result<Exceeded>>,
    /// Why it was killed: a limit, or a gauge that failed.
    killed_for: Option<Result<Exceeded>>,
    _etc: Option<Arc<Tree>>,
}

impl WallCommand {
    /// Returns once the walls stand.
    pub async fn start(self, limits: Limits, door: Option<&DoorAccess>) -> Result<(Process, Pipes)> {
        let Self { mut command, inherited, line, entry_listener, etc, needs_launch_group, spec, fix } = self;
        command.preserved_fds(inherited);
        let group = needs_launch_group.then(|| LaunchGroup::around(&mut command)).transpose()?;
        let mut child =
            command.kill_on_drop(entry_listener.is_none()).spawn().context("cannot start the enclos")?;
        // It holds our copies of the inherited descriptors, which would keep the line from ever closing.
        drop(command);
        let (Some(leader), Some(stdin), Some(stdout), Some(mut stderr)) =
            (child.id(), child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            bail!("the enclos has no pipes");
        };
        line.set_nonblocking(true)?;
        let line = UnixStream::from_std(line)?;
        let started = async {
            let (mut lifeline, warden) = match entry_listener {
                None => (line, None),
                Some(entry_listener) => tokio::select! {
                    accepted = entry_listener.accept() => (accepted?.0, Some(line)),
                    _ = child.wait() => bail!("it ended at once"),
                },
            };
            spec.send(&mut lifeline).await?;
            if let Some(door) = door.filter(|_| spec.transparent) {
                door.server.serve_transparent(transparent::accept(&lifeline).await?);
            }
            let (_, handed) = lifeline::take(&lifeline).await?;
            Ok((lifeline, warden, handed))
        };
        let started = timeout(START_TIMEOUT, started).await;
        let Ok((lifeline, warden, handed)) =
            started.with_context(|| format!("the enclos did not start in a minute; {fix}"))?
        else {
            let mut message = Vec::new();
            let _ = timeout(GRACE, (&mut stderr).take(2000).read_to_end(&mut message)).await;
            bail!(
                "the enclos did not start ({}); {fix}",
                text::one_line(String::from_utf8_lossy(&message).trim())
            );
        };
        if let Some(group) = group {
            group.release().await?;
        }
        let mut handed = handed.into_iter();
        let gauge = HostGauge::new(leader, &mut handed)?;
        let mut watcher = JoinSet::new();
        watcher.spawn(gauge::watch(gauge.try_clone()?, limits));
        if let Some((relay, door)) = handed.next().map(std::net::TcpListener::from).zip(door) {
            relay.set_nonblocking(true)?;
            door.server.serve(TcpListener::from_std(relay)?);
        }
        let processes = gauge.processes()?;
        let pipes = Pipes {
            stdin: Box::new(stdin),
            stdout: Box::new(stdout),
            stderr: Box::new(stderr),
            processes,
            place: None,
        };
        Ok((Process { child, lifeline, warden, gauge, watcher, killed_for: None, _etc: etc }, pipes))
    }
}

impl Process {
    /// Safe to cancel.
    pub async fn wait(&mut self) -> Result<Exit> {
        let status = loop {
            tokio::select! {
                status = self.child.wait() => break status?,
                Some(Ok(cause)) = self.watcher.join_next() => self.killed_for = Some(cause),
            }
            self.kill().await?;
        };
        self.watcher.abort_all();
        // Where there is no pid namespace, this is what ends the program's children.
        self.abandon().await;
        let code = exit_code(status);
        Ok(match self.killed_for.take() {
            None => Exit::Code(code),
            Some(Ok(exceeded)) => Exit::Exceeded(exceeded),
            Some(Err(error)) => Exit::Failed(error),
        })
    }

    /// Sends SIGTERM, and kills what is left after a grace period.
    pub async fn stop(&mut self) -> Result<Exit> {
        let _ = self.lifeline.write_u8(b'T').await;
        let exit = match timeout(GRACE, self.wait()).await {
            Ok(exit) => exit?,
            Err(_) => {
                self.kill().await?;
                self.wait().await?
            }
        };
        Ok(match exit {
            Exit::Code(code) => Exit::Cancelled(code),
            other => other,
        })
    }

    /// Returns once nothing runs inside any more.
    pub async fn finish(&mut self) -> Result<()> {
        if self.child.try_wait()?.is_none() {
            self.kill().await?;
        }
        self.wait().await?;
        // The wall's process can end a moment before those inside, and nothing announces the last of them.
        let deadline = Instant::now() + END_TIMEOUT;
        while !self.gauge.is_empty()? {
            ensure!(
                Instant::now() < deadline,
                "its processes were killed, and still run a minute later; look for a disk or a mount that does not answer"
            );
            sleep(Duration::from_millis(2)).await;
        }
        Ok(())
    }

    /// Does only what the supervisor's death would.
    pub async fn abandon(&mut self) {
        for line in [&mut self.lifeline].into_iter().chain(&mut self.warden) {
            let _ = line.shutdown().await;
        }
    }

    async fn kill(&mut self) -> Result<()> {
        self.abandon().await;
        if self.warden.is_none() {
            self.child.start_kill()?;
        }
        Ok(())
    }
}
