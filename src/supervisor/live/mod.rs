//! The latest state, for watchers, and the news that something has changed, for requests that wait.
//! It holds one state and never a queue of them, so a slow watcher skips ahead and costs nothing.

mod latest;
mod missions;
mod watchers;

pub use latest::Live;
pub use missions::LiveMissions;
pub use watchers::serve_watcher;
