//! The providers' rules on what may change between the calls of a conversation: its order, its cache and its thinking.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};

use serde_json::{Value, json};

use super::http::{Request, respond};

/// One piece of a prompt, in the order in which a provider reads it.
#[derive(Clone, Debug)]
pub struct Block {
    /// With its role, and without its cache marker.
    pub text: String,
    /// Of the prompt up to and with it.
    digest: u64,
    marked: bool,
    signature: Option<String>,
}

fn list(value: &Value) -> Vec<Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.clone(),
        Value::String(text) => vec![json!({"type": "text", "text": text})],
        other => vec![other.clone()],
    }
}

/// Tools, then the system prompt, then the messages, in any dialect.
pub fn blocks(request: &Request) -> Vec<Block> {
    let body = &request.body.get("request").unwrap_or(&request.body);
    let mut pieces = Vec::new();
    let system =
        [&body["tools"], &body["system"], &body["instructions"], &body["systemInstruction"]["parts"]];
    pieces.extend(system.into_iter().flat_map(list).map(|piece| (json!("system"), piece)));
    for message in ["messages", "input", "contents"].iter().flat_map(|field| list(&body[field])) {
        let content = message.get("content").or(message.get("parts")).unwrap_or(&message);
        pieces.extend(list(content).into_iter().map(|piece| (message["role"].clone(), piece)));
    }
    // Anthropic takes this one out before it reads the prompt.
    pieces.retain(|(_, piece)| {
        !piece["text"].as_str().is_some_and(|text| text.starts_with("x-anthropic-billing"))
    });
    let mut hasher = DefaultHasher::new();
    let block = |(role, mut piece): (Value, Value)| {
        let marked = piece.as_object_mut().and_then(|fields| fields.remove("cache_control")).is_some();
        let signature = piece["signature"].as_str().map(str::to_owned);
        let text = format!("{role} {piece}");
        // The oldest thinking may be left out, so none is signed over.
        if signature.is_none() {
            text.hash(&mut hasher);
        }
        Block { text, digest: hasher.finish(), marked, signature }
    };
    pieces.into_iter().map(block).collect()
}

/// For the thinking of the reply to `request`.
pub fn signature(request: &Request) -> String {
    blocks(request).last().map_or(0, |block| block.digest).to_string()
}

/// Answers 400, if the provider would.
pub fn refuse(request: &Request, out: &mut dyn Write) -> Option<io::Result<()>> {
    let error =
        json!({"type": "error", "error": {"type": "invalid_request_error", "message": refusal(request)?}});
    Some(respond(out, "400 Bad Request", "content-type: application/json\r\n", &error.to_string()))
}

fn refusal(request: &Request) -> Option<&'static str> {
    let moved =
        |block: &Block| block.signature.as_ref().is_some_and(|signed| *signed != block.digest.to_string());
    if blocks(request).iter().any(moved) {
        return Some(
            "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
        );
    }
    let body = &request.body;
    let count = |message: &Value, mark: &str| {
        let parts = list(&message["content"]).into_iter().chain(list(&message["parts"]));
        parts.filter(|part| part["type"] == mark || part.get(mark).is_some()).count()
    };
    let messages = [list(&body["messages"]), list(&body["contents"]), vec![Value::Null]].concat();
    for [one, next] in messages.array_windows() {
        let calls = count(one, "tool_use") + count(one, "functionCall");
        if calls != count(next, "tool_result") + count(next, "functionResponse") {
            return Some("Each tool call must have its result in the very next message.");
        }
        if one["role"] == "system" && next["role"] == "user" {
            return Some("A system message must be last, or come before the model's turn.");
        }
    }
    let input = list(&body["input"]);
    let ids = |end: &str| -> HashSet<_> {
        let items = input.iter().filter(|item| item["type"].as_str().is_some_and(|kind| kind.ends_with(end)));
        items.map(|item| item["call_id"].to_string()).collect()
    };
    (ids("_call") != ids("_output")).then_some("No tool output found for a tool call.")
}

/// Anthropic's cache: it is written at each marker, and read from the longest prefix that it holds.
#[derive(Default)]
pub struct Cache(HashSet<u64>);

impl Cache {
    /// The counts of the reply to `request`, at four bytes a token.
    pub fn usage(&mut self, request: &Request) -> Value {
        let blocks = blocks(request);
        let marked = blocks.iter().rposition(|block| block.marked).map_or(0, |last| last + 1);
        let held = blocks[..marked]
            .iter()
            .rposition(|block| block.signature.is_none() && self.0.contains(&block.digest));
        let read = held.map_or(0, |last| last + 1);
        self.0.extend(blocks.iter().filter(|block| block.marked).map(|block| block.digest));
        let tokens = |blocks: &[Block]| blocks.iter().map(|block| block.text.len() / 4).sum::<usize>();
        json!({
            "cache_read_input_tokens": tokens(&blocks[..read]),
            "cache_creation_input_tokens": tokens(&blocks[read..marked]),
            "input_tokens": tokens(&blocks[marked..]),
        })
    }
}

/// Fails unless each call starts with the whole of the one before, and so finds it in any provider's cache.
#[track_caller]
pub fn assert_only_grows(calls: &[Request]) {
    for (number, [one, next]) in calls.array_windows().enumerate() {
        assert_eq!(refusal(next), None, "call {}", number + 1);
        let (one, next) = (blocks(one), blocks(next));
        assert!(next.len() > one.len(), "call {} is no longer than the one before", number + 1);
        for (was, is) in one.iter().zip(&next) {
            assert_eq!(was.text, is.text, "call {} changes the prefix", number + 1);
        }
    }
}
