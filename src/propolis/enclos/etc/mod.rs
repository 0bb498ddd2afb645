//! The enclos's `/etc` on Linux: generated files, and screened copies of listed files of the host.
//! No folder of the host's `/etc` is lent, and none of its links is followed.
//!
//! Launches share one tree, mounted once. `put` gives one launch a file of its own, new or in the place of the tree's.

mod copies;
mod listed;
mod own;
mod screen;
mod trees;

pub use own::{ESSENTIAL, GIT_SETTINGS, own_files, put, set_git_identity, source};
pub use trees::{EtcTrees, Tree};
