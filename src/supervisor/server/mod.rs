//! The control socket: who may connect, how much each may ask, and the right that each request needs.
//! It answers no request itself, and never makes the event loop wait for a client.

mod admission;
mod connection;
mod share;

pub use admission::serve;
