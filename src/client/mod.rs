//! The client's side of the protocol: a connection, and the files and branches that travel over it.
//! It runs as the person, and never opens the ruche.

mod connection;
mod logs;
pub mod mission_transfer;
pub mod release_transfer;

pub use connection::Client;
