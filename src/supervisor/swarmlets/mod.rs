//! Swarmlets: small Python programs, each run in an enclos of its own under the terms that were sealed with it.
//! A Swarmlet never gets a model, a lasting folder or the value of a secret.

mod run;
mod runs;
mod terms;

pub use runs::{Runs, next_due, record_end};
pub use terms::{LARGEST_SOURCE, LARGEST_VALUE, Lease, check};
