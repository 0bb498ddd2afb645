//! A bee's walls and door, for a cycle or for any other launch: all get them from here, so they cannot differ.
//! It decides nothing about what may run.

mod doorless;
mod plan;
mod project_command;
mod run_folder;

pub use doorless::DoorlessPlan;
pub use plan::{Confinement, Confiner, Folders, Plan, verdict};
pub use project_command::{ProjectCommand, Ran, SHELL};
pub use run_folder::RunFolder;
