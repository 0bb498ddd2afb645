//! A bee's memory: three zones with budgets in characters, and the text that a cycle is given.
//! Pure. It never shortens or drops a Phare.

mod budgets;
mod memory;
pub mod prompt;

pub use budgets::{Budgets, admit_phare, used};
pub use memory::{CompactionBatch, Entry, Memory};
