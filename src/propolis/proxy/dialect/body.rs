//! The body of a request to a model: read once, changed, and written anew.
//! The bee's own bytes never go on.

use std::io;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::call::{Call, ToolNoise};
use super::grammar::Grammar;
use super::list::Dialect;

pub struct Body {
    grammar: &'static dyn Grammar,
    pub(super) json: Value,
}

impl Body {
    pub fn parse(dialect: Dialect, bytes: &[u8]) -> Result<Self> {
        let json: Value = serde_json::from_slice(bytes).context("its body is not JSON")?;
        ensure!(json.is_object(), "its body is not a JSON object");
        let grammar = dialect.grammar();
        grammar.check(&json).map(|()| Self { grammar, json })
    }

    pub fn call(&self, bytes: usize, noise: &ToolNoise) -> Call {
        let Self { grammar, json } = self;
        Call {
            conversation: characters(grammar.conversation(json)),
            most_tokens: (bytes as u64 / 2).saturating_add(grammar.longest_reply(json)),
            step: grammar.step(json, noise),
            reaches_out: grammar.reaches_out(json),
        }
    }

    pub fn instruct(&mut self, text: &str) {
        self.grammar.instruct(&mut self.json, text);
    }

    pub fn remove_tools(&mut self) {
        self.grammar.remove_tools(&mut self.json);
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(&self.json)?)
    }
}

/// The length of `value` as JSON, without making that text.
fn characters(value: &Value) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            // The serialiser writes whole characters.
            self.0 += str::from_utf8(bytes).map_or(bytes.len(), |text| text.chars().count());
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    let _ = serde_json::to_writer(&mut counter, value);
    counter.0
}
