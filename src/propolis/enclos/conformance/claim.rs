//! What a wall can promise, and what each one does.

use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use crate::propolis::enclos::{Enveloppe, ON_MACOS};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Claim {
    /// The host's files can be neither read nor written.
    Files,
    OtherHomes,
    ControlSocket,
    /// Nothing of the supervisor's environment shows.
    Environment,
    /// The host's accounts, its name and the Git identity do not show.
    Identity,
    /// The names of the host's folders that are lent do not show.
    HostPaths,
    Tcp,
    Udp,
    Dns,
    /// The host's processes are out of view.
    OtherProcesses,
    /// No root, no capability, and no way to gain either.
    Privileges,
    Syscalls,
    /// Orphans are reaped.
    Zombies,
    /// The program and its children end when the supervisor dies.
    SupervisorDeath,
    /// So does a process that has left their session.
    Daemons,
    MemoryLimit,
    ProcessLimit,
}

impl Enveloppe {
    /// What this wall declares, and must then prove.
    pub fn claims(&self) -> Vec<Claim> {
        let soft = *self == Self::Bac { soft: true };
        Claim::iter().filter(|claim| declares(*claim, soft, ON_MACOS)).collect()
    }

    pub fn not_enforced(&self) -> Vec<Claim> {
        let claims = self.claims();
        Claim::iter().filter(|claim| !claims.contains(claim)).collect()
    }
}

fn declares(claim: Claim, soft: bool, macos: bool) -> bool {
    match claim {
        // Linux lists each mount's source in /proc, and macOS cannot show a folder under another name.
        Claim::HostPaths => false,
        Claim::Tcp | Claim::Udp | Claim::Dns => !soft,
        // Seatbelt keeps the account. The guardian goes after daemons, but a program can kill the guardian first.
        Claim::Identity | Claim::Privileges | Claim::Syscalls | Claim::Daemons => !macos,
        _ => true,
    }
}
