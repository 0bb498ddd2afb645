//! The client's side of the protocol: a connection, and the files and branches that travel over it.
//! It runs as the person, and never opens the ruche.

mod addresses;
mod channel;
mod connection;
pub mod drain;
mod logs;
pub mod mission_transfer;
mod multiplexer;
pub mod release_transfer;
mod transport;
mod watcher;

pub use addresses::resolve_paths;
pub use channel::Channel;
pub use connection::Client;
pub use watcher::Watcher;
