//! A backup: one file that holds a ruche as it was at one commit, made beside a running supervisor.
//! It never holds the Coffre's key, and never writes in the ruche.

mod contents;
mod envelope;
mod make;
mod pack;
mod report;
mod restore;
mod stage;
mod unpack;

pub use make::back_up;
pub use report::Report;
pub use restore::Restore;
