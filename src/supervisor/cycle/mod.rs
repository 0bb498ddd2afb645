//! A cycle from its start to its record: prepare, run, hand in, finish. Compaction runs a brain the same way.
//! It never chooses what runs next.

mod brain_run;
mod call_gate;
mod compaction;
mod disk_limit;
mod door_events;
mod exchange;
mod finish;
mod flights;
mod hand_in;
mod input;
mod instructions;
mod plan_tool;
mod prepare;
mod readying;
mod recovery;
mod repository;
mod rounds;
mod run;
mod self_reported_usage;
mod silence;
mod summariser;
mod team_input;
mod team_rounds;
#[cfg(test)]
mod tests;
mod tools;

pub use call_gate::About;
pub use compaction::{Compactions, record_compaction};
pub use finish::{finish, last_line, pause_for_damage, pause_for_memory};
pub use flights::Flights;
pub use hand_in::files_diff;
pub use input::CycleInput;
pub use prepare::{ClearedCycle, start};
pub use recovery::{hand_in_cut_cycle, recover};
pub use rounds::{conclude, fail_round};
