//! Gives a launch the placeholders of its secrets, and makes its tools trust the door's authority.
//! That authority joins the system's and the operatrice's, and never replaces them.

mod files;
mod java;
mod lend;

pub(super) use lend::system_store;
pub use lend::{is_needed_for_trust, lend, trust_variables};
