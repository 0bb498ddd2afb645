//! One suite of probes for every wall, run on this very host.
//! A probe counts only if it gets through when it runs with no wall at all.

mod examination;
mod fixture;
pub mod probe;
mod proofs;
mod trial;

pub use examination::{Examination, examine};
pub use proofs::{Proofs, require_own_program};
