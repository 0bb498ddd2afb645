//! What the walls of this host share: each is one command that mounts the contract's folders and starts the entry.
//! Nothing is copied, so what the program writes is already in place when it is collected.

use anyhow::{Result, ensure};
use futures_util::future::BoxFuture;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::contrat::ContratDeLancement;
use super::enveloppe::{Outputs, Pipes, Staged};
use super::exit::Exit;
use super::inside;
use super::process::{Process, WallCommand};
use crate::propolis::door_access::DoorAccess;

pub(super) trait LocalWall: Clone + Send + Sync + 'static {
    /// Makes the files that the wall mounts beside the contract's own.
    fn prepare_files(&self, contrat: &ContratDeLancement) -> Result<()> {
        Ok(inside::prepare_files(contrat)?)
    }

    fn command(&self, contrat: &ContratDeLancement, door: Option<&DoorAccess>) -> Result<WallCommand>;
}

/// The bac has one name, whichever program raises it.
pub(super) fn name_of_bac(soft: bool) -> String {
    if soft { "soft bac" } else { "bac" }.to_owned()
}

pub(super) fn stage<'a>(
    wall: &'a impl LocalWall,
    contrat: &'a ContratDeLancement,
    cancel: &'a CancellationToken,
) -> BoxFuture<'a, Result<Box<dyn Staged>>> {
    Box::pin(async move {
        ensure!(!cancel.is_cancelled(), "it was stopped before it started");
        wall.prepare_files(contrat)?;
        Ok(Box::new(Mounted { wall: wall.clone(), contrat: contrat.clone(), process: None }) as _)
    })
}

struct Mounted<W> {
    wall: W,
    contrat: ContratDeLancement,
    process: Option<Process>,
}

impl<W: LocalWall> Mounted<W> {
    async fn run_to_end(
        &mut self,
        door: Option<&DoorAccess>,
        cancel: &CancellationToken,
        started: oneshot::Sender<Pipes>,
    ) -> Result<Exit> {
        let start = async { self.wall.command(&self.contrat, door)?.start(self.contrat.limits, door).await };
        let Some((process, pipes)) = cancel.run_until_cancelled(start).await.transpose()? else {
            return Ok(Exit::CANCELLED_BEFORE_START);
        };
        let process = self.process.insert(process);
        let _ = started.send(pipes);
        match cancel.run_until_cancelled(process.wait()).await {
            Some(exit) => exit,
            None => process.stop().await,
        }
    }
}

impl<W: LocalWall> Staged for Mounted<W> {
    fn run<'a>(
        &'a mut self,
        door: Option<&'a DoorAccess>,
        cancel: &'a CancellationToken,
        started: oneshot::Sender<Pipes>,
    ) -> BoxFuture<'a, Exit> {
        Box::pin(async move { self.run_to_end(door, cancel, started).await.unwrap_or_else(Exit::Failed) })
    }

    fn collect(mut self: Box<Self>) -> BoxFuture<'static, Result<Outputs>> {
        Box::pin(async move {
            if let Some(process) = &mut self.process {
                process.finish().await?;
            }
            let contrat = &self.contrat;
            Ok(Outputs(contrat.returns.iter().map(|&folder| (folder, contrat.path(folder).into())).collect()))
        })
    }

    fn abandon(&mut self) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async move {
            if let Some(process) = &mut self.process {
                process.abandon().await;
            }
            Ok(false)
        })
    }
}
