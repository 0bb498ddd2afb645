//! One sandbox: a `ContratDeLancement` describes it, and an `Enveloppe` carries it out.
//! If any wall cannot be raised, the program does not start.

mod bubblewrap;
pub mod conformance;
mod contrat;
pub mod entry;
mod gauge;
mod inside;
pub mod lending;
mod lifeline;
mod podman;
mod process;
mod seatbelt;
mod seccomp;
pub mod warden;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use conformance::Proofs;
pub use contrat::{
    ContratDeLancement, DOOR_SOCKET, Limits, Mount, PATH, Program, is_reserved, is_system_path, search_path,
};
pub use podman::{Network, check_image};
pub use process::{Enclos, Pipes};

use self::lifeline::Orders;
use crate::model::records::{BeeSettings, Wall};

/// Where the door is, in an enclos whose network leads nowhere.
const RELAY: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 18802);
const ON_MACOS: bool = cfg!(target_os = "macos");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Enveloppe {
    /// Bubblewrap on Linux, Seatbelt on macOS. A soft one shares the host's network.
    Bac { soft: bool },
    /// Podman. Without an image, it shows the host's own programs.
    Conteneur { image: Option<String>, network: Network },
}

impl Enveloppe {
    /// The wall as it is asked for. Proving it may take a conteneur's network away.
    pub fn of(settings: &BeeSettings) -> Self {
        match settings.enclos {
            Wall::Bac => Self::Bac { soft: settings.walls.soft_wall },
            Wall::Conteneur => {
                Self::Conteneur { image: settings.walls.image.clone(), network: Network::Filtered }
            }
        }
    }

    /// The wall's own program, or the fix if it is missing.
    pub fn require(&self) -> Result<PathBuf> {
        match self {
            Self::Bac { .. } if ON_MACOS => seatbelt::find(),
            Self::Bac { .. } => bubblewrap::find(),
            Self::Conteneur { .. } => podman::find(),
        }
    }

    /// The door's address as the program sees it, given the proxy's address on the host.
    pub fn door_address(&self, proxy: SocketAddr) -> SocketAddr {
        if self.has_relay() { RELAY } else { self.host_address(proxy) }
    }

    /// The contract's `folder` as the program sees it.
    pub fn folder_inside(&self, folder: &Path) -> PathBuf {
        if ON_MACOS { folder.to_owned() } else { inside::FOLDER.into() }
    }

    /// The contract's `opencomb` as the program sees it. The conformance probes run it from there.
    pub fn opencomb_inside(&self, opencomb: &Path) -> PathBuf {
        if ON_MACOS { opencomb.to_owned() } else { inside::OPENCOMB.into() }
    }

    /// Returns once the walls stand. Call it on a thread that outlives the enclos, which dies with that thread.
    pub async fn launch(&self, contrat: &ContratDeLancement) -> Result<(Enclos, Pipes)> {
        let launch = match self {
            Self::Bac { soft } if ON_MACOS => seatbelt::prepare(contrat, *soft)?,
            Self::Bac { soft } => bubblewrap::prepare(contrat, *soft)?,
            Self::Conteneur { image, network } => podman::prepare(contrat, image.as_deref(), *network)?,
        };
        let (program, environment) = if ON_MACOS {
            seatbelt::program_and_environment(contrat)
        } else {
            (
                inside::program(&contrat.program),
                contrat.environment(inside::HOME.as_ref(), inside::WORKSPACE.as_ref()),
            )
        };
        let orders = Orders {
            program,
            args: contrat.args.clone(),
            environment,
            processes: contrat.limits.processes,
            relay: self.has_relay(),
            filter: matches!(self, Self::Conteneur { .. }),
        };
        process::spawn(launch, &orders, contrat).await
    }

    fn has_relay(&self) -> bool {
        match self {
            Self::Bac { soft } => !ON_MACOS && !soft,
            Self::Conteneur { network, .. } => *network == Network::Relay,
        }
    }

    /// Where a port of the host's loopback would be, seen from inside, if no wall were in the way.
    fn host_address(&self, address: SocketAddr) -> SocketAddr {
        match self {
            Self::Conteneur { network: Network::Filtered, .. } => (podman::HOST, address.port()).into(),
            _ => address,
        }
    }
}
