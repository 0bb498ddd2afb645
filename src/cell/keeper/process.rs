//! One run of the Gateway's process: its start, its output, its exit and its graceful stop.
//! It never signals anything but that one process; `process_tree` deals with what it leaves.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::command::End;
use super::log::LogFilter;
use super::outbox::Outbox;
use super::process_tree::MARK;
use crate::base::text;
use crate::cell::gateway::Gateway;

/// OpenClaw lets a turn finish for up to 325 seconds.
const DRAIN: Duration = Duration::from_secs(330);
/// A child that outlives the Gateway can hold its pipes open.
const OUTPUT_GRACE: Duration = Duration::from_secs(1);
const EXIT_CONFIGURATION: i32 = 78;
const LONGEST_READ: u64 = 64 * 1024;

pub(super) struct Process {
    pub(super) pid: u32,
    child: Child,
    readers: JoinSet<()>,
    filter: Arc<Mutex<LogFilter>>,
}

impl Process {
    pub(super) fn start(gateway: &Gateway, outbox: &Arc<Outbox>) -> Result<Self> {
        let mut command = Command::from(gateway.command(&["gateway", "run"]));
        command.env(MARK.0, MARK.1).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        #[cfg(target_os = "linux")]
        // SAFETY: prctl is one system call, and the closure neither allocates nor takes a lock.
        unsafe {
            command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGTERM)?));
        }
        let mut child = command.spawn().with_context(|| {
            format!("cannot run {} (`sudo opencomb setup` installs it)", gateway.node.display())
        })?;
        let filter = Arc::new(Mutex::new(LogFilter::new(&gateway.token)));
        let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).context("it has no output")?;
        let mut readers = JoinSet::new();
        readers.spawn(read(stdout, false, filter.clone(), outbox.clone()));
        readers.spawn(read(stderr, true, filter.clone(), outbox.clone()));
        Ok(Self { pid: child.id().context("it has no pid")?, child, readers, filter })
    }

    pub(super) fn is_running(&self) -> bool {
        self.child.id().is_some()
    }

    /// Waits for an exit that nobody asked for.
    pub(super) async fn exit(&mut self) -> End {
        let status = match self.child.wait().await {
            Ok(status) => status,
            Err(error) => return End::Fault(format!("cannot wait for OpenClaw: {error}")),
        };
        let _ = timeout(OUTPUT_GRACE, async { while self.readers.join_next().await.is_some() {} }).await;
        let first_error = self.filter.lock().first_error.take();
        let said = first_error.map(|line| format!(": {}", text::shorten(&line, 300))).unwrap_or_default();
        match status.code() {
            Some(EXIT_CONFIGURATION) => {
                End::Misconfigured(format!("OpenClaw refuses its configuration{said}; fix it, then restart"))
            }
            _ => End::Fault(format!("OpenClaw ended ({status}){said}")),
        }
    }

    /// Lets a turn in flight finish first.
    pub(super) async fn stop(&mut self, outbox: &Outbox) {
        let _ = kill(Pid::from_raw(self.pid as i32), Signal::SIGTERM);
        if timeout(DRAIN, self.child.wait()).await.is_err() {
            outbox.log("OpenClaw did not stop in time, and is killed".to_owned());
            let _ = self.child.kill().await;
        }
    }
}

async fn read(
    pipe: impl AsyncRead + Unpin,
    on_stderr: bool,
    filter: Arc<Mutex<LogFilter>>,
    outbox: Arc<Outbox>,
) {
    let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
    while (&mut pipe).take(LONGEST_READ).read_until(b'\n', &mut line).await.is_ok_and(|length| length > 0) {
        let printed = String::from_utf8_lossy(&line);
        if let Some(passed) = filter.lock().pass(&printed, on_stderr) {
            outbox.log(format!("openclaw: {passed}"));
        }
        line.clear();
    }
}
