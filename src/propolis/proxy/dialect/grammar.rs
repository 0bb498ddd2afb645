//! What the door must know of one provider's form of request.
//! It names no provider.

use anyhow::Result;
use hyper::Uri;
use serde_json::Value;

use super::call::{Step, ToolNoise};

/// The guess at a reply's tokens, where a request sets no limit.
pub(super) const UNSTATED_REPLY: u64 = 32_000;

/// One provider's form of request. Each `body` is a JSON object, with anything at all inside.
pub trait Grammar: Sync {
    /// The path and query to send on, if `path` is one of the model's.
    fn route(&self, path: &str, uri: &Uri) -> Option<String>;
    /// The header that carries a key, and what goes before the key in it.
    fn key_header(&self) -> (&'static str, &'static str);
    fn refusal(&self, message: &str) -> Value;
    /// Refuses what could not be counted or instructed.
    fn check(&self, _body: &Value) -> Result<()> {
        Ok(())
    }
    /// The field to set, with its value, if the reply would otherwise come without its token counts.
    fn asking_for_counts(&self, _body: &Value) -> Option<(&'static str, Value)> {
        None
    }
    /// The field that holds the messages.
    fn conversation_field(&self) -> &'static str;
    /// The system prompt, as text or as parts with text. Null where it is one of the messages.
    fn system<'a>(&self, body: &'a Value) -> &'a Value;
    fn longest_reply(&self, body: &Value) -> u64;
    fn step(&self, body: &Value, noise: &ToolNoise) -> Option<Step>;
    fn reaches_out(&self, body: &Value) -> bool;
    /// A message of ours, to go between the brain's own.
    fn notice(&self, text: &str) -> Value;
    /// The fields that give the model tools.
    fn tool_fields(&self) -> &'static [&'static str];
}
