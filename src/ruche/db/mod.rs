//! One repository for each noun. Each borrows the database, and the seals or folders that its records need.
//! A repository keeps records, and never decides what should run.

mod activity;
mod alerts;
mod archive;
mod bees;
mod chains;
mod cycles;
mod horizons;
mod host_requests;
mod missions;
mod phares;
mod questions;
mod queue;
mod releases;
mod removed_logs;
mod results;
mod roles;
mod secrets;
mod spending;
mod swarmlets;
mod teintes;
mod unsaved;

pub use activity::ActivityLog;
pub use alerts::Alerts;
pub use archive::Archive;
pub use bees::{Bees, Session};
pub use chains::{Chain, Chains};
pub use cycles::{Cycles, Ending};
pub use horizons::Horizons;
pub use host_requests::HostRequests;
pub use missions::{Missions, no_mission};
pub use phares::Phares;
pub use questions::Questions;
pub use queue::Queue;
pub use releases::{Admitted, Releases};
pub use removed_logs::RemovedLogs;
pub use results::{Branches, CycleResults, Export, Results};
pub use roles::Roles;
pub use secrets::{Secrets, check_secret_name};
pub use spending::{Account, Charge, Spendings};
pub use swarmlets::Swarmlets;
pub use teintes::Teintes;
pub use unsaved::Unsaved;
