//! The body of a request to a model. It goes on as the bee spelled it, since a provider caches and signs by prefix.
//! It never goes on with two fields of one name, so the provider cannot read what the door did not.

use std::io;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::call::{Call, ToolNoise};
use super::grammar::Grammar;
use super::list::Dialect;
use super::outline::Outline;
use super::search;
use crate::base::json;

pub struct Body {
    grammar: &'static dyn Grammar,
    text: String,
    json: Value,
}

impl Body {
    pub fn parse(dialect: Dialect, bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).context("its body is not JSON")?;
        let (json, text) = json::read_without_repeats(text).context("its body is not JSON")?;
        ensure!(json.is_object(), "its body is not a JSON object");
        let grammar = dialect.grammar();
        grammar.check(&json).map(|()| Self { grammar, text, json })
    }

    pub fn call(&self, noise: &ToolNoise) -> Call {
        let Self { grammar, text, json } = self;
        let conversation = &json[grammar.conversation_field()];
        Call {
            conversation: characters(conversation),
            bytes: text.len(),
            longest_reply: grammar.longest_reply(json),
            outline: Outline::of(grammar.system(json), &json["tools"], conversation),
            step: grammar.step(json, noise),
            reaches_out: grammar.reaches_out(json) || search::is_asked_for(json),
        }
    }

    /// Whether the reply will have counts that the bee did not ask for.
    pub fn lacks_counts(&self) -> bool {
        self.grammar.asking_for_counts(&self.json).is_some()
    }

    /// What the provider gets. Each of `notices` goes in after that many of the bee's own messages.
    pub fn finish(self, notices: &[(usize, String)], tools: bool) -> String {
        let asking = self.grammar.asking_for_counts(&self.json);
        if notices.is_empty() && tools && asking.is_none() {
            return self.text;
        }
        let (field, parts) = (self.grammar.conversation_field(), json::parts(&self.text));
        let (mut fields, mut has_conversation) = (Vec::new(), false);
        for [spelled, value] in parts.as_chunks().0 {
            let name: String = serde_json::from_str(spelled).unwrap_or_default();
            if name == field && (!notices.is_empty() || value.starts_with('[')) {
                has_conversation = true;
                fields.push(format!("{spelled}:{}", self.conversation(value, notices, tools)));
            } else if asking.as_ref().is_some_and(|(replaced, _)| name == *replaced) {
                continue;
            } else if tools || !self.grammar.tool_fields().contains(&&*name) {
                fields.push(format!("{spelled}:{value}"));
            }
        }
        if !has_conversation && !notices.is_empty() {
            fields.push(format!("\"{field}\":{}", self.conversation("[]", notices, tools)));
        }
        fields.extend(asking.map(|(name, value)| format!("\"{name}\":{value}")));
        format!("{{{}}}", fields.join(","))
    }

    fn conversation(&self, text: &str, notices: &[(usize, String)], tools: bool) -> String {
        let read = &self.json[self.grammar.conversation_field()];
        let spelled_out;
        let messages = match read {
            Value::Array(_) => json::parts(text),
            Value::Object(_) => vec![text],
            Value::String(_) => {
                spelled_out = format!(r#"{{"role":"user","content":{text}}}"#);
                vec![&*spelled_out]
            }
            _ => Vec::new(),
        };
        let mut notices = notices.iter().peekable();
        let mut all = Vec::new();
        for index in 0..=messages.len() {
            while let Some((_, text)) = notices.next_if(|(after, _)| *after <= index) {
                all.push(self.grammar.notice(text).to_string());
            }
            let kept = messages.get(index).filter(|_| tools || read[index]["tools"].is_null());
            all.extend(kept.map(|message| (*message).to_owned()));
        }
        format!("[{}]", all.join(","))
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
