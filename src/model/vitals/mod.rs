//! A bee's limits, as states that it understands: each is first told to the bee, then enforced.
//! Pure: time and spending come in as values.

mod condition;
mod nectar;
mod price;
mod vertige;
mod vital;

pub use condition::{Condition, Outcome, Rest, Thresholds, Trouble};
pub use nectar::{Amount, BudgetUse, Level, Scope, level};
pub use price::{Price, Tokens};
pub use vertige::Steps;
pub use vital::{Vital, fatigue_warning};
