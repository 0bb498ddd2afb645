//! One sandbox: a `ContratDeLancement` describes it, and an `Enveloppe` carries it out.
//! If any wall cannot be raised, the program does not start.

mod bubblewrap;
mod contrat;
pub mod entry;
pub mod probe;
mod process;
mod seatbelt;

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use contrat::{ContratDeLancement, DOOR_SOCKET, PATH, Program, is_system_path};
pub use process::{Enclos, Pipes};

/// Where the relay listens, in an enclos that has a network of its own.
const RELAY: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 18802);
const ON_MACOS: bool = cfg!(target_os = "macos");

#[derive(Clone, Copy, Debug)]
pub enum Enveloppe {
    /// Bubblewrap on Linux, Seatbelt on macOS.
    Bac,
}

impl Enveloppe {
    /// Fails, with the fix, if the wall's own program is missing.
    pub fn require(self) -> Result<()> {
        if ON_MACOS { seatbelt::find().map(drop) } else { bubblewrap::find().map(drop) }
    }

    /// The door's address as the program sees it, given the proxy's address on the host.
    pub fn door_address(self, proxy: SocketAddr) -> SocketAddr {
        if ON_MACOS { proxy } else { RELAY }
    }

    /// The contract's `folder` as the program sees it.
    pub fn folder_inside(self, folder: &Path) -> PathBuf {
        if ON_MACOS { folder.to_owned() } else { bubblewrap::FOLDER.into() }
    }

    /// Returns once the walls stand. Call it on a thread that outlives the enclos, which dies with that thread.
    pub async fn launch(self, contrat: &ContratDeLancement) -> Result<(Enclos, Pipes)> {
        let launch = if ON_MACOS { seatbelt::prepare(contrat)? } else { bubblewrap::prepare(contrat)? };
        process::spawn(launch).await
    }
}
