//! The rules of a project: its address, its settings, and which changes a review points out.
//! It never opens a repository.

mod address;
mod review;
mod settings;
mod work;

pub use address::Address;
pub use review::flag;
pub use settings::{changed, check_ref};
pub use work::{Borrowed, Feedback, Marks, SharedBranch, Work};
