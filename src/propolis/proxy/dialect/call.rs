//! What the door reads in a request to a model, whatever its dialect.
//! It holds sizes, digests and what the model is told, never what a tool gave.

use super::outline::Outline;
pub use super::step::{Step, ToolNoise};

/// A request for a model's reply, before it is sent.
#[derive(Debug, Default, PartialEq)]
pub struct Call {
    /// The characters of the conversation so far.
    pub conversation: usize,
    /// The size of the whole request.
    pub bytes: usize,
    /// The most tokens that it lets the reply take.
    pub longest_reply: u64,
    pub outline: Outline,
    /// The tool calls whose results it brings.
    pub step: Option<Step>,
    /// It could make the provider itself search, fetch or call something, past the bee's egress rules.
    pub reaches_out: bool,
}
