//! The client's side of a mission's files and repository: sending them, and taking back what was made.
//! It runs as the person, on their own files. It follows no name from a bee out of a folder, and runs nothing of a bee's.

mod branches;
mod diffs;
mod download;
mod export;
mod own_git;
mod prerequisites;
mod propose;

pub use branches::{Wanted, mark_taken, take};
pub use diffs::{Changes, changes};
pub use export::export;
pub use propose::{Proposal, propose};
