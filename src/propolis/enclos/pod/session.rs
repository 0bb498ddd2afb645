//! A pod that has started, and the programs that run in it.
//! It makes no pod, and removes none: its lease does, once the last of its output has been read.

use std::io;
use std::pin::{Pin, pin};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::io::{AsyncRead, AsyncWriteExt, ReadBuf};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::task::block_in_place;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::lease::Lease;
use super::link::{Link, Stream};
use super::status;
use super::wire::{self, Ending, Request, Run};
use crate::propolis::enclos::enveloppe::Pipes;
use crate::propolis::enclos::exit::{Exceeded, Exit, FaultKind, WallFault};
use crate::propolis::enclos::gauge::Processes;

const CENSUS_PATIENCE: Duration = Duration::from_secs(2);
/// How long the API server may take to learn why a container ended.
const STATUS_PATIENCE: Duration = Duration::from_secs(10);
const BETWEEN_LOOKS: Duration = Duration::from_millis(200);

pub struct Session {
    pub lease: Lease,
    pub link: Link,
    pub node: String,
    /// That of its own program, but for the brain's variables. A person's launch that joins the pod gets it.
    pub environment: OnceLock<Vec<(String, String)>>,
}

impl Session {
    /// Fails only if the program did not start.
    pub async fn run(
        self: &Arc<Self>,
        run: Run,
        cancel: &CancellationToken,
        started: oneshot::Sender<Pipes>,
    ) -> Result<Exit> {
        let limits = run.limits;
        let mut stream = self.link.open(&Request::Run(Box::new(run))).await?;
        let number = wire::answered(&mut stream).await?;
        // A link that is cut from here on shows in the ending.
        let _ = started.send(self.pipes(number).await.unwrap_or_else(|_| Pipes::closed()));
        let (mut from_agent, mut to_agent) = tokio::io::split(stream);
        let mut ending = pin!(wire::answered::<Ending>(&mut from_agent));
        let (ending, was_stopped) = match cancel.run_until_cancelled(&mut ending).await {
            Some(ending) => (ending, false),
            None => {
                let _ = to_agent.write_u8(0).await;
                (ending.await, true)
            }
        };
        let cut = |reason| Exit::Failed(WallFault { kind: FaultKind::Cut, reason }.into());
        Ok(match (ending, limits) {
            (Ok(Ending::Code(code)), _) if was_stopped => Exit::Cancelled(code),
            (Ok(Ending::Code(code)), _) => Exit::Code(code),
            (Ok(Ending::Exceeded(exceeded)), _) => Exit::Exceeded(exceeded),
            (_, None) => Exit::Failed(anyhow!("it shared the pod of a cycle, which has ended; run it again")),
            (Ok(Ending::Terminated), _) => cut(self.disruption().await.unwrap_or_else(status::deleted)),
            (Ok(Ending::Vanished), Some(limits)) => {
                match (self.bee_was_killed().await, self.disruption().await) {
                    (_, Some(disruption)) => cut(disruption),
                    (true, None) => Exit::Exceeded(Exceeded::Memory(limits.memory_mib)),
                    (false, None) => cut(format!("its container was ended on {}", self.node)),
                }
            }
            (Err(_), _) if self.link.is_closed() => cut(self.why_it_was_cut().await),
            (Err(error), _) => Exit::Failed(error),
        })
    }

    async fn pipes(self: &Arc<Self>, run: u32) -> Result<Pipes> {
        let open = async |descriptor| self.link.open(&Request::Pipe { run, descriptor }).await;
        let output = |stream| Box::new(Output { stream, _session: self.clone() });
        let session = Arc::downgrade(self);
        let census = move || {
            let session = session.upgrade()?;
            let ask = timeout(CENSUS_PATIENCE, session.link.ask(&Request::Census));
            block_in_place(|| Handle::current().block_on(ask)).ok()?.ok()
        };
        Ok(Pipes {
            stdin: Box::new(open(0).await?),
            stdout: output(open(1).await?),
            stderr: output(open(2).await?),
            processes: Processes::new(move || census().unwrap_or_default()),
            place: Some(format!("it runs in the pod {} on {}", self.lease.record.name, self.node)),
        })
    }

    async fn disruption(&self) -> Option<String> {
        let status = self.lease.api.status(&self.lease.record.name).await.ok()?;
        status.map_or(Some(status::deleted()), |status| status.disruption())
    }

    async fn bee_was_killed(&self) -> bool {
        let look = async {
            while let Ok(Some(status)) = self.lease.api.status(&self.lease.record.name).await {
                match status.bee_was_killed() {
                    Some(was_killed) => return was_killed,
                    None => sleep(BETWEEN_LOOKS).await,
                }
            }
            false
        };
        timeout(STATUS_PATIENCE, look).await.unwrap_or(false)
    }

    async fn why_it_was_cut(&self) -> String {
        let node = &self.node;
        self.disruption().await.unwrap_or_else(|| match self.lease.fell_silent.load(Ordering::Relaxed) {
            true => format!("its pod on {node} fell silent, as when a node is cut off"),
            false => format!("the stream to its pod on {node} was cut, as when the API server restarts"),
        })
    }
}

/// The last of a program's output may still be in its pod when the program has ended.
struct Output {
    stream: Stream,
    _session: Arc<Session>,
}

impl AsyncRead for Output {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}
