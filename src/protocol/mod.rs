//! What clients and the supervisor say to each other: one JSON object a line, on a Unix socket.
//! It never decides anything; every field here is a released contract, so add and do not change.

mod call;
mod channels;
mod frames;
mod owner_command;
mod requests;

pub use call::{Audit, Call, Change};
pub use channels::*;
pub use frames::*;
pub use owner_command::{OwnerCommand, Ran};
pub use requests::*;

pub use crate::model::records::*;
