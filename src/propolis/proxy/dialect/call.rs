//! What the door reads in a request to a model, whatever its dialect.
//! It holds sizes and digests, never the conversation itself.

pub use super::step::{Step, ToolNoise};

/// A request for a model's reply, before it is sent.
#[derive(Debug, Default, PartialEq)]
pub struct Call {
    /// The characters of the conversation so far.
    pub conversation: usize,
    /// A generous guess at the tokens that it will take.
    pub most_tokens: u64,
    /// The tool calls whose results it brings.
    pub step: Option<Step>,
    /// It could make the provider itself search, fetch or call something, past the bee's egress rules.
    pub reaches_out: bool,
}
