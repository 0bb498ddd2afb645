//! What the ruche holds, in the shape in which clients get it and `--json` prints it.
//! Every field is a released contract, so add and do not change.

mod alerts;
mod bee_facts;
mod bees;
mod brains;
mod cells;
mod cycles;
mod delivery;
mod egress;
mod forges;
mod keys;
mod live;
mod logs;
mod memory;
mod missions;
mod projects;
mod results;
mod role;
mod spending;
mod swarmlets;
mod tools;
mod walls;
mod words;
mod workflows;

pub use alerts::*;
pub use bees::*;
pub use brains::*;
pub use cells::*;
pub use cycles::*;
pub use delivery::*;
pub use egress::*;
pub use forges::*;
pub use keys::*;
pub use live::*;
pub use logs::*;
pub use memory::*;
pub use missions::*;
pub use projects::*;
pub use results::*;
pub use role::*;
pub use spending::*;
pub use swarmlets::*;
pub use tools::*;
pub use walls::*;
pub use words::*;
pub use workflows::*;
