//! Workflow releases at work: giving them to bees and Cells, and keeping the copies that Cells read.
//! Every change is one commit of the event loop, so none can come between a pin and its use.

mod cells;
mod copies;
mod lending;

pub use cells::CellReleases;
pub use copies::{check_and_publish, label, publish_releases, recover_releases, sweep_releases};
pub use lending::lend;
