//! A goal's plan: what its steps may be, the order in which they run, and what an approval of it covers.
//! Pure: it knows a bee only by its name, and by whether it is confidential.

mod approval;
mod edit;
mod order;
pub mod prompt;
mod reading;
#[cfg(test)]
mod tests;

pub use approval::{PlanTerms, VerifiedPlan};
pub use edit::edited;
pub use order::arranged;
pub use reading::{LARGEST, MOST_STEPS, document, read};
