//! What tells one conversation from another, and where a notice may go in it. The dialects' names for these do not clash.
//! It leaves out what a provider lets a client change between calls.

use std::{fmt, slice};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::json::items;

#[derive(Default, PartialEq)]
pub struct Outline {
    /// For each message, a digest of the conversation up to and with it. These are stored.
    pub digests: Vec<u64>,
    /// A digest of the system prompt and the tools, which a compaction leaves as they are.
    pub setup: u64,
    /// How many messages come before a new notice. Nothing, while the model is in the middle of its turn.
    pub end: Option<usize>,
    /// How many messages the provider has compacted, and so no longer reads.
    pub compacted: usize,
    /// What the model reads of the system prompt and the user's own words, with no tool's result.
    said: String,
}

impl Outline {
    pub fn of(system: &Value, tools: &Value, conversation: &Value) -> Self {
        let spelled_out;
        let messages = match conversation {
            Value::Object(_) => slice::from_ref(conversation),
            Value::String(text) => {
                spelled_out = json!({"role": "user", "content": text});
                slice::from_ref(&spelled_out)
            }
            list => items(list),
        };
        let is_compaction = |item: &Value| item["type"] == "compaction";
        // Codex keeps the user's messages before a compaction item, and those are still read.
        let compacted =
            messages.iter().rposition(|message| items(&message["content"]).iter().any(is_compaction));
        let compacted = compacted.map_or(0, |index| index + 1);
        let mut said = String::new();
        let heard =
            messages[compacted..].iter().filter(|message| !is_models(message) && message["role"] != "tool");
        for content in [system].into_iter().chain(heard.flat_map(|one| [&one["content"], &one["parts"]])) {
            let parts = content.as_array().map_or(slice::from_ref(content), Vec::as_slice);
            for text in parts.iter().filter_map(|part| part.as_str().or(part["text"].as_str())) {
                said.extend(unescaped(text).chain(["\n"]));
            }
        }
        let digests = messages.iter().scan(0, |digest, message| {
            *digest = chained(*digest, message);
            Some(*digest)
        });
        let opening = messages.iter().take_while(|message| message["role"] == "system");
        let setup = [system, tools].into_iter().chain(opening).fold(0, chained);
        Self { setup, digests: digests.collect(), end: end(messages), compacted, said }
    }

    /// Whether the model is already told these very lines, other than by a tool.
    pub fn says(&self, lines: &str) -> bool {
        self.said.contains(&unescaped(lines.trim()).chain(["\n"]).collect::<String>())
    }
}

/// Never the conversation itself.
impl fmt::Debug for Outline {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} messages", self.digests.len())
    }
}

/// A brain may put backslashes into its input, to keep it plain text.
fn unescaped(text: &str) -> impl Iterator<Item = &str> {
    text.split('\\')
}

fn is_models(message: &Value) -> bool {
    message["role"] == "assistant" || message["role"] == "model"
}

/// A system message, the start of the model's reply and a request to compact must each stay last.
fn end(messages: &[Value]) -> Option<usize> {
    let stays_last = |message: &&Value| {
        is_models(message) || message["role"] == "system" || message["type"] == "compaction_trigger"
    };
    let end = messages.len() - messages.iter().rev().take_while(stays_last).count();
    let is_signed = |message: &Value| items(&message["content"]).iter().any(is_thinking);
    let end = if end == 0 && !messages.iter().any(is_models) { messages.len() } else { end };
    (!messages[end..].iter().any(is_signed)).then_some(end)
}

fn is_thinking(block: &Value) -> bool {
    block["type"] == "thinking" || block["type"] == "redacted_thinking"
}

/// Cache markers move, old thinking may be dropped, and one block of text may be given as a string.
fn chained(before: u64, message: &Value) -> u64 {
    let mut hash = Sha256::new_with_prefix(before.to_be_bytes());
    let mut add = |value: &Value, left_out: &[&str]| match value.as_object() {
        Some(fields) => {
            let kept =
                fields.iter().filter(|(name, field)| !left_out.contains(&&***name) && !field.is_null());
            kept.for_each(|(name, field)| hash.update(format!("{name}:{field},")));
        }
        None => hash.update(value.to_string()),
    };
    add(message, &["content", "cache_control", "id", "status"]);
    match &message["content"] {
        Value::Array(blocks) => {
            blocks
                .iter()
                .filter(|block| !is_thinking(block))
                .for_each(|block| add(block, &["cache_control"]));
        }
        text => add(&json!({"type": "text", "text": text}), &[]),
    }
    hash.finalize().iter().take(8).fold(0, |digest, byte| digest << 8 | u64::from(*byte))
}
