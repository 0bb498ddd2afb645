//! A step of a conversation: some tool calls with their results, whatever the dialect.
//! It holds digests, never the conversation itself.

use serde_json::{Value, json};

use crate::model::sceau;

#[derive(Debug, PartialEq)]
pub struct Step {
    /// The same for a request that is sent again.
    pub id: String,
    /// The same for the same calls with the same results.
    pub digest: String,
}

/// What a brain adds to its tools' results, and which would hide that a step repeats the last.
#[derive(Clone, Copy)]
pub struct ToolNoise {
    /// The starts of the lines and field names that differ at each run of one same command.
    pub varying: &'static [&'static str],
    /// What says that a command goes on. Asking after a slow, quiet one is waiting, not a loop.
    pub still_running: &'static [&'static str],
    /// Where the brain's own notes start, after a result.
    pub notes_from: Option<&'static str>,
}

impl ToolNoise {
    pub const NONE: Self = Self { varying: &[], still_running: &[], notes_from: None };
    #[cfg(test)]
    pub const EXAMPLE: Self = Self {
        varying: &["Wall time", "Process Group PGID:"],
        still_running: &["Process running"],
        notes_from: Some("<system-reminder>"),
    };

    fn shows_waiting(&self, result: &Value) -> bool {
        !self.still_running.is_empty() && {
            let text = result.to_string();
            self.still_running.iter().any(|sign| text.contains(sign))
        }
    }

    /// A result without the noise.
    fn remove_from(&self, result: &Value) -> Value {
        let result = match (result, self.notes_from) {
            (Value::String(text), Some(mark)) => text.split(mark).next().map(str::trim_end).into(),
            _ => result.clone(),
        };
        if self.varying.is_empty() { result } else { without_varying(&result, self.varying) }
    }
}

impl Step {
    /// `calls` are names with arguments. Nothing, if the brain is only waiting for a command.
    pub(super) fn of<'a>(
        id: String,
        calls: impl Iterator<Item = (&'a Value, &'a Value)>,
        results: impl Iterator<Item = &'a Value>,
        noise: &ToolNoise,
    ) -> Option<Self> {
        let calls: Vec<_> = calls.map(|(name, arguments)| (name, essentials(arguments))).collect();
        let results = results.map(|result| (!noise.shows_waiting(result)).then(|| noise.remove_from(result)));
        let results: Vec<_> = results.collect::<Option<_>>()?;
        Some(Self { id, digest: sceau::sha256(json!([calls, results]).to_string()) })
    }
}

/// A model words its `description` of one same command differently each time.
fn essentials(arguments: &Value) -> Value {
    let mut arguments = arguments.clone();
    arguments.as_object_mut().filter(|fields| fields.len() > 1).map(|fields| fields.remove("description"));
    arguments
}

/// A result without the lines and fields, named in `noise`, that differ at each run of one same command.
fn without_varying(result: &Value, noise: &[&str]) -> Value {
    let quiet = |text: &&str| !noise.iter().any(|start| text.starts_with(start));
    match result {
        Value::Array(parts) => parts.iter().map(|part| without_varying(part, noise)).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(name, _)| quiet(&name.as_str()));
            kept.map(|(name, value)| (name.clone(), without_varying(value, noise))).collect()
        }
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ Value::Object(_)) => without_varying(&inner, noise),
            _ => text.lines().filter(quiet).collect(),
        },
        other => other.clone(),
    }
}
