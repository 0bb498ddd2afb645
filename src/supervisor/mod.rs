//! The supervisor: the ruche's only writer, which runs cycles and answers on the control socket.
//! It commits before it acknowledges, and the thread that owns the ruche never waits for a client or for Git.

mod budgets;
mod cells;
mod clones;
mod confinement;
mod cycle;
mod delivery;
mod egress;
mod event_loop;
mod events;
mod facts;
#[cfg(test)]
mod fixture;
mod gauges;
mod goals;
mod guard;
mod handlers;
mod host_check;
mod host_survey;
mod launcher;
mod leavers;
mod live;
mod mailbox;
mod metrics;
mod pending;
mod people;
mod plans;
mod projects;
mod proposals;
mod requests;
mod rests;
mod schedule;
mod server;
mod snapshot;
mod start;
mod state;
mod stop_reason;
mod stopping;
mod swarmlets;
mod trials;
mod upkeep;
mod wire;
mod workflows;

pub use start::Supervisor;
pub use swarmlets::{LARGEST_SOURCE, LARGEST_VALUE};
pub use trials::try_programs_here;
pub use upkeep::damage_report;
