//! Brings what a bee made into its mission's branch or export.
//! Git reads what a bee wrote only inside an enclos.

mod repo;
mod workspace;

pub use repo::Checkout;
pub use workspace::{Survey, copy_named};
