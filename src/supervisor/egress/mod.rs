//! Gives each open door its bee's rules, and keeps the hosts that bees ask for and their latest connections.
//! It carries no traffic: the proxy does.

mod doors;
mod rules;
pub mod secrets;
mod traffic;

pub use doors::{Egress, GuardSettings, OpenMark, Reach};
pub use rules::request_host;
