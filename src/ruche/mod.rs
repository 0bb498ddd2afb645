//! The ruche: one installation's database, sealed files and logs.
//! It keeps records and checks seals, and never decides what should run. Only the supervisor writes through it.

pub mod audit;
mod backup;
mod census;
mod coffre;
mod columns;
mod config;
mod database;
mod db;
mod disk_space;
mod drafts;
mod failures;
mod integrity;
mod last_review;
mod layout;
mod lock;
pub mod logs;
mod open;
pub mod rekey;
mod row;
mod seals;
pub mod search;
mod store;

pub use backup::{Report, Restore, back_up};
pub use census::Census;
pub use coffre::Key;
pub use config::Config;
pub use db::{
    Account, Admitted, Branches, Chain, Charge, CycleResults, Ending, Export, Fetched, PlanRecord, Session,
    Staged, check_secret_name, no_mission, no_project,
};
pub use disk_space::RESERVE;
pub use drafts::sweep_drafts;
pub use failures::{cannot_write_yet, is_database_damage, is_host_failure, lacks_room};
pub use layout::Layout;
pub use lock::SupervisorLock;
pub use open::Ruche;
pub use seals::{Revoked, Trust};
pub use store::{IncomingFile, Store};
