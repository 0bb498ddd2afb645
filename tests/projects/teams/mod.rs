//! Goals: a coordinator's plan, its steps on several bees, and the one change that comes back.

mod console;
mod crashes;
mod decisions;
mod guard;
mod merges;
mod plans;
mod team;
