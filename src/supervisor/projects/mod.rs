//! Projects at work: the way to each one's repository and forge, where a mission starts, and what a sync brings back.
//! What contacts a repository here runs on a task, never on the thread that owns the ruche.

mod access;
mod issues;
mod start;
mod step_start;
mod sync;

pub use access::{Access, source_of};
pub use issues::{record_issues, require_bees};
pub use start::{StartPlan, record_start, require_may_follow};
pub use sync::{SyncPlan, SyncTimer, fetch, record_sync};
