//! What follows a mission's last cycle: its check, the merge queue, its pull request, and the cleaning of its clone.
//! Each is a stage that the ruche records first, and that can be run again after a crash.

mod check;
mod check_cache;
mod cleaning;
mod merge;
mod outcome;
mod pull_request;
mod stages;
mod step_merge;
mod step_outcome;
mod task;

pub use outcome::record_outcome;
pub use stages::Stages;
