//! Makes, changes and closes the accounts of employees and on-call admins.
//! It never takes over an account unasked.

mod add;
mod change;
mod console;
mod dismantle;
mod options;
mod steps;

pub use add::Addition;
pub(super) use change::shut_out_leaver;
pub use change::{disable, enable, set, set_rules};
pub(super) use console::make_console_account;
pub use console::{add_console_account, close_console_account, has_console_account};
pub(super) use dismantle::dismantle;
pub use dismantle::undo;
pub use options::{AddOptions, Change};
pub(super) use steps::{apply_access, config_text, git, write_gateway_files};
