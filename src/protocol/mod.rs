//! What clients and the supervisor say to each other: one JSON object a line, on a Unix socket.
//! It never decides anything; every field here is a released contract, so add and do not change.

mod frames;
mod request;

pub use frames::*;
pub use request::*;

pub use crate::model::records::*;
