//! Cells: the accounts, keepers and chat panes of employees.
//! It reaches the supervisor only through the protocol.

pub mod chat;
pub mod keeper;
pub mod login;
