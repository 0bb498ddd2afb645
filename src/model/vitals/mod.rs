//! A bee's limits, as states that it understands: each is first told to the bee, then enforced.
//! Pure: time and spending come in as values.

mod census;
mod condition;
mod likeness;
mod nectar;
mod price;
mod shell;
mod vertige;
mod vital;
mod words;

pub use census::{Census, ProcessId, ProcessWork};
pub use condition::{Condition, Outcome, Rest, Thresholds, Trouble};
pub use likeness::Likeness;
pub use nectar::{Amount, BudgetUse, Level, Scope, level};
pub use price::{Price, Tokens};
pub use vertige::{Conversation, Repeats, Steps};
pub use vital::{Vital, fatigue_warning};
