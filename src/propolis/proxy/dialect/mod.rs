//! What the door reads in a request to a model, and what it adds to one, in each provider's own form.

mod anthropic;
mod google;
mod openai;

use anyhow::{Context, Result, ensure};
use hyper::Uri;
use serde_json::{Value, json};

use crate::model::sceau;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// The Messages API.
    Anthropic,
    /// The Responses API.
    OpenAi,
    Google,
}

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

#[derive(Debug, PartialEq)]
pub struct Step {
    /// The same for a request that is sent again.
    pub id: String,
    /// The same for the same calls with the same results.
    pub digest: String,
}

/// One provider's form of request. Each `body` is a JSON object, with anything at all inside.
pub(super) trait Grammar: Sync {
    /// The path and query to send on, if `path` is one of the model's.
    fn route(&self, path: &str, uri: &Uri) -> Option<String>;
    /// The header that carries a key, and what goes before the key in it.
    fn key_header(&self) -> (&'static str, &'static str);
    fn refusal(&self, message: &str) -> Value;
    /// Refuses what could not be counted or instructed.
    fn check(&self, _body: &Value) -> Result<()> {
        Ok(())
    }
    fn conversation<'a>(&self, body: &'a Value) -> &'a Value;
    fn longest_reply(&self, body: &Value) -> u64;
    fn step(&self, body: &Value) -> Option<Step>;
    fn reaches_out(&self, body: &Value) -> bool;
    /// Instructions are added to each request anew, so no brain's own compaction can drop them.
    fn instruct(&self, body: &mut Value, text: &str);
    fn remove_tools(&self, body: &mut Value);
}

impl Dialect {
    pub(super) const ALL: [Self; 3] = [Self::Anthropic, Self::OpenAi, Self::Google];

    pub(super) fn grammar(self) -> &'static dyn Grammar {
        match self {
            Self::Anthropic => &anthropic::Messages,
            Self::OpenAi => &openai::Responses,
            Self::Google => &google::GenerateContent,
        }
    }
}

pub(super) struct Body {
    grammar: &'static dyn Grammar,
    json: Value,
}

impl Body {
    pub fn parse(dialect: Dialect, bytes: &[u8]) -> Result<Self> {
        let json: Value = serde_json::from_slice(bytes).context("its body is not JSON")?;
        ensure!(json.is_object(), "its body is not a JSON object");
        let grammar = dialect.grammar();
        grammar.check(&json).map(|()| Self { grammar, json })
    }

    pub fn call(&self, bytes: usize) -> Call {
        let Self { grammar, json } = self;
        Call {
            conversation: grammar.conversation(json).to_string().chars().count(),
            most_tokens: (bytes as u64 / 2).saturating_add(grammar.longest_reply(json)),
            step: grammar.step(json),
            reaches_out: grammar.reaches_out(json),
        }
    }

    pub fn instruct(&mut self, text: &str) {
        self.grammar.instruct(&mut self.json, text);
    }

    pub fn remove_tools(&mut self) {
        self.grammar.remove_tools(&mut self.json);
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.json.to_string().into_bytes()
    }
}

/// The guess at a reply's tokens, where a request sets no limit.
const UNSTATED_REPLY: u64 = 32_000;

/// `calls` are names with arguments.
fn step<'a>(id: String, calls: impl Iterator<Item = (&'a Value, &'a Value)>, results: Vec<Value>) -> Step {
    let calls: Vec<_> = calls.map(|(name, arguments)| (name, essentials(arguments))).collect();
    Step { id, digest: sceau::sha256(json!([calls, results]).to_string()) }
}

/// A model words its `description` of one same command differently each time.
fn essentials(arguments: &Value) -> Value {
    let mut arguments = arguments.clone();
    arguments.as_object_mut().filter(|fields| fields.len() > 1).map(|fields| fields.remove("description"));
    arguments
}

/// A result without the lines and fields, named in `noise`, that differ at each run of one same command.
fn steady(result: &Value, noise: &[&str]) -> Value {
    let quiet = |text: &&str| !noise.iter().any(|start| text.starts_with(start));
    match result {
        Value::Array(parts) => parts.iter().map(|part| steady(part, noise)).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(name, _)| quiet(&name.as_str()));
            kept.map(|(name, value)| (name.clone(), steady(value, noise))).collect()
        }
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ Value::Object(_)) => steady(&inner, noise),
            _ => text.lines().filter(quiet).collect(),
        },
        other => other.clone(),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// True for no list at all, and false for anything else that is not a list.
fn all_of(list: &Value, holds: impl Fn(&Value) -> bool) -> bool {
    list.is_null() || list.as_array().is_some_and(|list| list.iter().all(holds))
}

/// Whether any field, at any depth, is `suspect`. Fields named in `opaque` are a tool's own data.
fn any_field(value: &Value, opaque: &[&str], suspect: &dyn Fn(&str, &Value) -> bool) -> bool {
    match value {
        Value::Array(list) => list.iter().any(|item| any_field(item, opaque, suspect)),
        Value::Object(fields) => fields.iter().any(|(name, value)| {
            suspect(name, value) || (!opaque.contains(&name.as_str()) && any_field(value, opaque, suspect))
        }),
        _ => false,
    }
}

fn has_any(body: &Value, names: &[&str]) -> bool {
    names.iter().any(|name| !body[name].is_null())
}

fn remove(body: &mut Value, names: &[&str]) {
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|name, _| !names.contains(&name.as_str()));
    }
}

#[cfg(test)]
mod tests;
