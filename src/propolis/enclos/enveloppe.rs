//! What every wall does with a contract: stage it, run it, and collect what must come back.
//! It says nothing of how: a local wall mounts, and a pod copies.

use std::fmt::Debug;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use futures_util::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::claim::Claim;
use super::contrat::{ContratDeLancement, Folder};
use super::exit::Exit;
use super::gauge::Processes;
use super::inside;
use crate::propolis::door_access::DoorAccess;

/// One kind of wall, with its settings. Two that print the same with `Debug` are the same wall.
pub trait Enveloppe: Debug + Send + Sync {
    /// As `opencomb doctor` shows it.
    fn name(&self) -> String;

    /// The wall's own program, or the fix if it is missing.
    fn require(&self) -> Result<PathBuf>;

    /// Whether it promises this, which the conformance suite then makes it prove.
    fn declares(&self, claim: Claim) -> bool;

    /// What to do if it does not hold its claims.
    fn repair(&self) -> Result<String> {
        Ok(format!("reinstall {} from your system's packages", self.require()?.display()))
    }

    /// True if no two launches need be alike, so that each is probed as it starts, and the wall is not examined first.
    fn probes_each_launch(&self) -> bool {
        false
    }

    /// For a wall from which this host is out of reach anyway: what its probes should aim at instead.
    fn listener(&self) -> BoxFuture<'_, Result<Option<Listener>>> {
        Box::pin(async { Ok(None) })
    }

    /// The form to try if this one does not hold its claims.
    fn fallback(&self) -> Option<Arc<dyn Enveloppe>> {
        None
    }

    /// How its network is closed, for a wall that has several ways.
    fn network(&self) -> Option<&'static str> {
        None
    }

    /// The door's address as the program sees it, given the proxy's address on the host.
    fn door_address(&self, proxy: SocketAddr) -> SocketAddr;

    /// Where a port of the host's loopback would be, seen from inside, if no wall were in the way.
    fn host_address(&self, address: SocketAddr) -> SocketAddr {
        address
    }

    /// The contract's `folder` as the program sees it.
    fn folder_inside(&self, _folder: &Path) -> PathBuf {
        inside::FOLDER.into()
    }

    /// The contract's `workspace` as the program sees it.
    fn workspace_inside(&self, _workspace: &Path) -> PathBuf {
        inside::WORKSPACE.into()
    }

    /// The contract's `home` as the program sees it.
    fn home_inside(&self, _home: &Path) -> PathBuf {
        inside::HOME.into()
    }

    /// The contract's `opencomb` as the program sees it.
    fn opencomb_inside(&self, _opencomb: &Path) -> PathBuf {
        inside::OPENCOMB.into()
    }

    /// The program's temporary folder, for a wall that cannot give it a `/tmp` of its own.
    fn temporary_inside(&self, _contrat: &ContratDeLancement) -> Option<PathBuf> {
        None
    }

    /// Puts in place all that the contract lends, and runs none of it. Fails once `cancel` is cancelled.
    fn stage<'a>(
        &'a self,
        contrat: &'a ContratDeLancement,
        cancel: &'a CancellationToken,
    ) -> BoxFuture<'a, Result<Box<dyn Staged>>>;
}

/// An enclos that is ready for its program. Dropping it kills everything inside.
pub trait Staged: Send {
    /// Runs the program once, and sends its streams to `started` as soon as the walls stand.
    ///
    /// With no door, it has no network and no proxy variables; give it a `folder` that holds no door's socket.
    /// `cancel` asks the program to end, and kills it after a grace period.
    /// Poll this on a thread that outlives the enclos, which may die with that thread.
    fn run<'a>(
        &'a mut self,
        door: Option<&'a DoorAccess>,
        cancel: &'a CancellationToken,
        started: oneshot::Sender<Pipes>,
    ) -> BoxFuture<'a, Exit>;

    /// Ends whatever still runs, and brings back what the contract `returns`. It follows every kind of ending, even a
    /// `run` that was dropped, and cannot be cancelled.
    fn collect(self: Box<Self>) -> BoxFuture<'static, Result<Outputs>>;

    /// Does only what the supervisor's death would, for the conformance suite. Where that closes the program's streams,
    /// which then show nothing, it says whether any of its processes lived on.
    fn abandon(&mut self) -> BoxFuture<'_, Result<bool>>;
}

/// It greets over TCP and UDP, until it is dropped.
pub struct Listener {
    pub address: SocketAddr,
    pub(super) _held: Arc<dyn Send + Sync>,
}

pub type Reader = Box<dyn AsyncRead + Send + Unpin>;
/// Dropping it closes the stream.
pub type Writer = Box<dyn AsyncWrite + Send + Unpin>;

pub struct Pipes {
    pub stdin: Writer,
    pub stdout: Reader,
    pub stderr: Reader,
    pub processes: Processes,
    /// Where it runs, in words, if not on this host.
    pub place: Option<String>,
}

impl Pipes {
    /// Those of a program that never started.
    pub(super) fn closed() -> Self {
        Self {
            stdin: Box::new(tokio::io::sink()),
            stdout: Box::new(tokio::io::empty()),
            stderr: Box::new(tokio::io::empty()),
            processes: Processes::default(),
            place: None,
        }
    }
}

/// The folders that have come back, each at the host's path that the contract gave for it.
#[derive(Debug)]
pub struct Outputs(pub(super) Vec<(Folder, PathBuf)>);

impl Outputs {
    pub fn folder(&self, wanted: Folder) -> Option<&Path> {
        self.0.iter().find(|(folder, _)| *folder == wanted).map(|(_, path)| path.as_path())
    }
}
