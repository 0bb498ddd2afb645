//! Makes, changes and closes the accounts of employees and on-call admins.
//! It never deletes a finished Cell's data, and never takes over an account unasked.

mod add;
mod change;
mod console;
mod options;
mod steps;

pub use add::{Addition, undo};
pub use change::{disable, enable, set};
pub use console::{add_console_account, close_console_account, has_console_account};
pub use options::{AddOptions, Change};
pub(super) use steps::{apply_access, config_text, git, write_gateway_files};
