//! The supervisor's side of a clone, for a cycle, a check or a cleaning.
//! It runs no Git on a clone itself, and reads nothing that a bee wrote.

mod git_enclos;
mod instruction_files;
mod mission_clone;

pub use mission_clone::MissionClone;
