//! One sandbox: a `ContratDeLancement` describes it, and an `Enveloppe` stages it, runs it and collects from it.
//! If any wall cannot be raised, the program does not start.

mod bubblewrap;
mod claim;
pub mod conformance;
mod contrat;
pub mod entry;
mod enveloppe;
pub mod etc;
mod exit;
mod gauge;
mod inside;
mod launch;
mod launch_group;
pub mod lending;
mod lifeline;
mod local;
pub mod pod;
mod podman;
mod process;
mod run_folders;
mod seatbelt;
mod seccomp;
pub mod terminal;
pub mod toolchain;
mod transparent;
mod trust;
mod walls;

pub use conformance::Proofs;
pub use contrat::{
    ContratDeLancement, Folder, Limits, Mount, PATH, Program, is_reserved, is_system_path, search_path,
};
pub use enveloppe::{Enveloppe, Pipes, Reader, Writer};
pub use exit::{Exit, FaultKind};
pub use gauge::Processes;
pub use launch::launch;
pub use pod::Cluster;
pub use podman::{check_image, warden};
pub use trust::{is_needed_for_trust, trust_variables};
pub use walls::enveloppe;
