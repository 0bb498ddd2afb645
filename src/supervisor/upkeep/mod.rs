//! Keeps the host in order: room on the disk, old logs, the clock, the database, traces, and paging people.
//! It starts and stops no cycle.

mod clock;
mod disk_space;
mod pager;
mod place;
mod retention;
mod shell_command;
mod soundness;
mod traces;

pub use clock::ClockWatch;
pub use disk_space::DiskSpace;
pub use pager::{Pager, page_a_test, page_last_words, resolve_last_words};
pub use place::Place;
pub use retention::Retention;
pub use soundness::{Soundness, damage_report};
pub use traces::start_traces;
