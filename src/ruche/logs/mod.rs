//! Log files: writing, reading by pages, searching, merging and expiring them.
//! A writer never waits for a reader, and nothing here opens the database.

mod file;
mod merged;
mod progress;
mod retention;
mod search;

pub use file::{Batch, Log, read};
pub use merged::MergedLog;
pub use progress::Progress;
pub use retention::{StoredLog, expired};
pub use search::find;
