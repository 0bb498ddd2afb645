//! What the ruche holds, in the shape in which clients get it and `--json` prints it.
//! Every field is a released contract, so add and do not change.

mod brains;
mod cells;
mod egress;
mod facts;
mod keys;
mod left_out;
mod logs;
mod memory;
mod missions;
mod role;
mod spending;
mod swarmlets;
mod tools;
mod views;
mod walls;
mod workflows;

pub use brains::*;
pub use cells::*;
pub use egress::*;
pub use facts::*;
pub use keys::*;
pub use left_out::*;
pub use logs::*;
pub use memory::*;
pub use missions::*;
pub use role::*;
pub use spending::*;
pub use swarmlets::*;
pub use tools::*;
pub use views::*;
pub use walls::*;
pub use workflows::*;
