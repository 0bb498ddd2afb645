//! The client's side of the protocol: a connection, and the files and branches that travel over it.
//! It runs as the person, and never opens the ruche.

mod addresses;
mod channel;
mod connection;
pub mod drain;
mod logs;
pub mod mission_transfer;
mod multiplexer;
pub mod owner_command;
pub mod release_transfer;
mod ssh;
mod transport;
mod watcher;

pub use addresses::resolve_paths;
pub use channel::Channel;
pub use connection::{Client, connect_socket};
pub use ssh::Remote;
pub use watcher::Watcher;
