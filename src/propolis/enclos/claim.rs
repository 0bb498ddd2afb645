//! What a wall can promise.
//! Which of these a wall does promise is in that wall's own file.

use serde::{Deserialize, Serialize};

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

impl Claim {
    /// Whether it is about the network, which a soft wall leaves open.
    pub(super) fn is_network(self) -> bool {
        matches!(self, Self::Tcp | Self::Udp | Self::Dns)
    }
}
