//! A project's repository, on the host: its mirror, what is fetched into it and pushed from it, and what clones borrow.
//! Git runs here only on folders of our own and on the project's addresses, never on a bee's clone.

mod lending;
mod local;
mod mirror;
mod remote;
mod source;
mod supplies;

pub use lending::{Lending, supplies_of_checkout};
pub use mirror::{Joined, ProjectMirror};
pub use source::{Login, Source};
