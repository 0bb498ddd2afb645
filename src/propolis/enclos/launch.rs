//! Takes a contract through an `Enveloppe`'s three steps, in order.
//! It never lets an ending skip collection.

use anyhow::Result;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::contrat::ContratDeLancement;
use super::enveloppe::{Enveloppe, Outputs, Pipes};
use super::exit::Exit;
use crate::propolis::door_access::DoorAccess;

/// The rest of a run, then its collection. Limits and cancellation act only while it is polled; dropping it kills
/// everything inside, and collects nothing.
pub type Running = BoxFuture<'static, Ended>;

pub struct Ended {
    pub exit: Exit,
    pub outputs: Result<Outputs>,
}

impl Ended {
    /// The exit code, unless a limit, the wall or the collection failed the run.
    pub fn code(self) -> Result<i32> {
        let code = self.exit.code()?;
        self.outputs.map(|_| code)
    }
}

/// Returns once the program has started, and fails if it cannot start. One that is cancelled on its way up has closed
/// pipes, and has already ended.
pub async fn launch(
    enveloppe: &dyn Enveloppe,
    contrat: &ContratDeLancement,
    door: Option<&DoorAccess>,
    cancel: &CancellationToken,
) -> Result<(Running, Pipes)> {
    let mut staged = match enveloppe.stage(contrat, cancel).await {
        Err(_) if cancel.is_cancelled() => {
            let outputs = Ok(Outputs(Vec::new()));
            return never_started(Ended { exit: Exit::CANCELLED_BEFORE_START, outputs });
        }
        staged => staged?,
    };
    let (started, pipes) = oneshot::channel();
    let door = door.cloned();
    let cancel = cancel.clone();
    let mut running = Box::pin(async move {
        let exit = staged.run(door.as_ref(), &cancel, started).await;
        Ended { exit, outputs: staged.collect().await }
    });
    let mut pipes = pipes.fuse();
    tokio::select! {
        Ok(pipes) = &mut pipes => Ok((running, pipes)),
        ended = &mut running => match pipes.now_or_never() {
            Some(Ok(pipes)) => Ok((Box::pin(async { ended }), pipes)),
            _ => never_started(ended),
        },
    }
}

fn never_started(ended: Ended) -> Result<(Running, Pipes)> {
    match ended.exit {
        Exit::Failed(error) => Err(error),
        _ => Ok((Box::pin(async { ended }), Pipes::closed())),
    }
}
