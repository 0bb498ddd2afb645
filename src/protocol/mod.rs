//! What clients and the supervisor say to each other: one JSON object a line, on a Unix socket.
//! It never decides anything; every field here is a released contract, so add and do not change.

mod brains;
mod cells;
mod client;
mod egress;
mod facts;
mod frames;
mod keys;
mod logs;
mod memory;
mod missions;
mod request;
mod role;
mod spending;
mod swarmlets;
mod tools;
mod views;
mod walls;
mod workflows;

pub use brains::*;
pub use cells::*;
pub use client::Client;
pub use egress::*;
pub use facts::Facts;
pub use frames::*;
pub use keys::*;
pub use logs::*;
pub use memory::*;
pub use missions::*;
pub use request::*;
pub use role::{Right, Role};
pub use spending::*;
pub use swarmlets::*;
pub use tools::*;
pub use views::*;
pub use walls::*;
pub use workflows::*;
