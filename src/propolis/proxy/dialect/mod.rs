//! What the door reads in a request to a model, and what it adds to one, in each provider's own form.
//! It knows no brain: what one adds to its requests comes in as `ToolNoise`.

mod anthropic;
mod body;
mod call;
mod chat;
mod google;
mod grammar;
mod json;
mod list;
mod openai;
mod outline;
mod search;
mod step;
#[cfg(test)]
mod tests;
mod unasked_counts;

pub(super) use body::Body;
pub use call::{Call, Step, ToolNoise};
pub use list::Dialect;
pub use outline::Outline;
pub(super) use unasked_counts::UnaskedCounts;
