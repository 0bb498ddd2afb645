//! Cells: the accounts, keepers and chat panes of employees, and the host that holds them.
//! It reaches the supervisor only through the protocol.

pub mod backup;
pub mod entry;
pub mod gateway;
pub mod keeper;
pub mod lifecycle;
pub mod login;
mod progress;
pub mod provision;
mod remote_commands;
pub mod setup;
mod side_by_side;
mod system;
pub mod verify;

pub use progress::Progress;
pub use provision::{add_console_account, close_console_account, has_console_account};
pub use side_by_side::side_by_side;
