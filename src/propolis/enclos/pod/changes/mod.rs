//! A folder's changes, as they travel to a pod and back: only what differs from a listing, then a count and a hash.
//! The receiver trusts none of it. Nothing reaches its folder until all has arrived, and no link is ever followed.

mod apply;
mod format;
mod receive;
mod send;
#[cfg(test)]
mod tests;

pub use receive::{Received, receive};
pub use send::{Listing, list, make_readable, send};
