//! Keeps the host in order: room on the disk, old logs, traces, and paging people.
//! It starts and stops no cycle.

mod disk_space;
mod pager;
mod retention;
mod shell_command;
mod traces;

pub use disk_space::DiskSpace;
pub use pager::{Pager, page_a_test};
pub use retention::Retention;
pub use traces::start_traces;
