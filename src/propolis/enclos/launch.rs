//! Takes a contract through an `Enveloppe`'s three steps, in order.
//! It never lets an ending skip collection.

use anyhow::Result;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::contrat::ContratDeLancement;
use super::enveloppe::{Enveloppe, Outputs, Pipes};
use super::exit::Exit;
use super::trust;
use crate::propolis::door_access::DoorAccess;

/// The rest of a run, then its collection. Limits and cancellation act only while it is polled; dropping it kills
/// everything inside, and collects nothing.
pub type Running = BoxFuture<'static, Ended>;

pub struct Ended {
    pub exit: Exit,
    pub outputs: Result<Outputs>,
}

impl Ended {
    /// The exit code, unless the collection, a limit or the wall failed the run.
    pub fn code(self) -> Result<i32> {
        self.outputs.and(self.exit.code())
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
    let mut trusting = None;
    if let Some(placeholders) = door.and_then(|door| door.placeholders.clone()) {
        let (contrat, inside) = (contrat.clone(), enveloppe.folder_inside(&contrat.folder));
        let lend = spawn_blocking(move || trust::lend(contrat, &inside, &placeholders));
        trusting = cancel.run_until_cancelled(lend).await.transpose()?.transpose()?;
    }
    let contrat = trusting.as_ref().unwrap_or(contrat);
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

#[cfg(test)]
mod tests {
    use std::net::SocketAddr;
    use std::path::PathBuf;
    use std::sync::Arc;

    use anyhow::{anyhow, bail};
    use parking_lot::Mutex;

    use super::*;
    use crate::propolis::enclos::claim::Claim;
    use crate::propolis::enclos::enveloppe::Staged;
    use crate::propolis::enclos::exit::Exceeded;

    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Script {
        StagesForEver,
        CannotStart,
        GoesOverItsMemory,
        RunsForEver,
    }

    /// Notes the steps that it is taken through.
    #[derive(Clone, Debug)]
    struct Scripted(Script, Arc<Mutex<Vec<&'static str>>>);

    impl Enveloppe for Scripted {
        fn name(&self) -> String {
            format!("{:?}", self.0)
        }

        fn require(&self) -> Result<PathBuf> {
            Ok(PathBuf::new())
        }

        fn declares(&self, _: Claim) -> bool {
            false
        }

        fn door_address(&self, proxy: SocketAddr) -> SocketAddr {
            proxy
        }

        fn stage<'a>(
            &'a self,
            _: &'a ContratDeLancement,
            cancel: &'a CancellationToken,
        ) -> BoxFuture<'a, Result<Box<dyn Staged>>> {
            Box::pin(async {
                self.1.lock().push("stage");
                if self.0 == Script::StagesForEver {
                    cancel.cancelled().await;
                    bail!("stopped");
                }
                Ok(Box::new(self.clone()) as _)
            })
        }
    }

    impl Staged for Scripted {
        fn run<'a>(
            &'a mut self,
            _: Option<&'a DoorAccess>,
            cancel: &'a CancellationToken,
            started: oneshot::Sender<Pipes>,
        ) -> BoxFuture<'a, Exit> {
            Box::pin(async {
                self.1.lock().push("run");
                if self.0 == Script::CannotStart {
                    return Exit::Failed(anyhow!("no wall"));
                }
                assert!(started.send(Pipes::closed()).is_ok());
                if self.0 == Script::GoesOverItsMemory {
                    return Exit::Exceeded(Exceeded::Memory(64));
                }
                cancel.cancelled().await;
                Exit::Cancelled(7)
            })
        }

        fn collect(self: Box<Self>) -> BoxFuture<'static, Result<Outputs>> {
            self.1.lock().push("collect");
            Box::pin(async { Ok(Outputs(Vec::new())) })
        }

        fn abandon(&mut self) -> BoxFuture<'_, Result<bool>> {
            Box::pin(async { Ok(false) })
        }
    }

    /// How it ends when it is cancelled as soon as it waits, and its steps.
    async fn check(script: Script) -> (String, String) {
        let wall = Scripted(script, Arc::default());
        let cancel = CancellationToken::new();
        let ending = async {
            match launch(&wall, &ContratDeLancement::example(), None, &cancel).await {
                Ok((running, _)) => format!("{:?}", running.await.exit),
                Err(error) => error.to_string(),
            }
        };
        let (ending, ()) = tokio::join!(ending, async { cancel.cancel() });
        let steps = wall.1.lock().join(" ");
        (ending, steps)
    }

    #[tokio::test]
    async fn collection_follows_every_ending_of_a_run() {
        for (script, ending) in [
            (Script::CannotStart, "no wall"),
            (Script::GoesOverItsMemory, "Exceeded(Memory(64))"),
            (Script::RunsForEver, "Cancelled(7)"),
        ] {
            assert_eq!(check(script).await, (ending.to_owned(), "stage run collect".to_owned()));
        }
    }

    #[tokio::test]
    async fn the_same_cancellation_ends_staging() {
        assert_eq!(check(Script::StagesForEver).await, ("Cancelled(143)".to_owned(), "stage".to_owned()));
    }
}
