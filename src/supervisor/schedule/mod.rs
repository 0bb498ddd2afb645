//! Chooses what flies next, and says why a mission waits.
//! Its work grows with the number of bees, and never with the number of missions.

mod admission;
mod scheduler;
#[cfg(test)]
mod tests;
mod waiting;

pub use scheduler::Scheduler;
pub use waiting::waits_for;
