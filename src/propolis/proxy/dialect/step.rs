//! A step of a conversation: some tool calls with their results, whatever the dialect.
//! It holds digests, never the conversation itself.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::Value;

use crate::model::vitals::Likeness;

/// The last line of a CLI's own words in a result.
const OUTPUT_FOLLOWS: &str = "Output:";

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The same for a request that is sent again.
    pub id: String,
    pub likeness: Likeness,
    /// The brain itself says that a command or a subagent goes on.
    pub still_running: bool,
}

/// What a brain adds to its tools' results, and which would hide that a step repeats the last.
#[derive(Clone, Copy)]
pub struct ToolNoise {
    /// The starts of the lines and field names that differ at each run of one same command.
    pub varying: &'static [&'static str],
    /// The starts of the lines, above a command's own output, which say that it or a subagent goes on.
    pub running_lines: &'static [&'static str],
    /// The fields of a result in JSON which say the same, with a number or `true`.
    pub running_fields: &'static [&'static str],
    /// Where the brain's own notes start, after a result.
    pub notes_from: Option<&'static str>,
}

impl ToolNoise {
    pub const NONE: Self = Self { varying: &[], running_lines: &[], running_fields: &[], notes_from: None };
    #[cfg(test)]
    pub const EXAMPLE: Self = Self {
        varying: &["Wall time", "Process Group PGID:"],
        running_lines: &["Process running"],
        running_fields: &["session_id"],
        notes_from: Some("<system-reminder>"),
    };

    fn shows_waiting(&self, result: &Value) -> bool {
        match result {
            _ if self.running_lines.is_empty() => false,
            Value::Array(parts) => parts.iter().any(|part| self.shows_waiting(part)),
            Value::Object(fields) => fields.values().any(|field| self.shows_waiting(field)),
            Value::String(text) => match serde_json::from_str(text) {
                Ok(inner @ Value::Object(_)) => {
                    self.running_fields.iter().any(|name| inner[name].is_number() || inner[name] == true)
                }
                _ => {
                    let mut header = text.lines().take_while(|line| *line != OUTPUT_FOLLOWS);
                    header.any(|line| self.running_lines.iter().any(|start| line.starts_with(start)))
                }
            },
            _ => false,
        }
    }

    /// Adds a result's text to `output`, without the noise.
    fn write(&self, result: &Value, output: &mut String) {
        let is_kept = |text: &str| !self.varying.iter().any(|start| text.starts_with(start));
        match result {
            Value::Array(parts) => parts.iter().for_each(|part| self.write(part, output)),
            Value::Object(fields) => {
                for (name, value) in fields.iter().filter(|(name, _)| is_kept(name)) {
                    output.extend([name, ": "]);
                    self.write(value, output);
                }
            }
            Value::String(text) => match serde_json::from_str(text) {
                Ok(inner @ Value::Object(_)) => self.write(&inner, output),
                _ => {
                    // A note that comes first is followed by the result.
                    let end = self.notes_from.and_then(|mark| text.find(mark)).filter(|end| *end > 0);
                    let lines = text[..end.unwrap_or(text.len())].lines().filter(|line| is_kept(line));
                    output.extend(lines.flat_map(|line| [line, "\n"]));
                }
            },
            other => output.extend([&other.to_string(), "\n"]),
        }
    }
}

impl Step {
    /// For calls whose own ids tell nothing apart. Their place would not do: it comes again after a compaction.
    pub(super) fn id_after(messages: &[Value]) -> String {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(messages).to_string()
    }

    /// `calls` are names with arguments. Nothing, until they have a result.
    pub fn of<'a>(
        id: String,
        calls: impl Iterator<Item = (&'a Value, &'a Value)>,
        results: impl Iterator<Item = &'a Value>,
        noise: &ToolNoise,
    ) -> Option<Self> {
        let (mut results, mut output, mut still_running) = (results.peekable(), String::new(), false);
        results.peek()?;
        for result in results {
            still_running |= noise.shows_waiting(result);
            noise.write(result, &mut output);
        }
        Some(Self { id, likeness: Likeness::of(calls, &output), still_running })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_clis_own_words_show_that_a_command_goes_on() {
        for (text, goes_on) in [
            ("Wall time: 1 s\nProcess running with 7\nOutput:\n", true),
            (r#"{"session_id":7,"output":""}"#, true),
            ("Wall time: 1 s\nOutput:\nProcess running\n{\"session_id\":7}", false),
            (r#"{"output":"Process running\n{\"session_id\":7}"}"#, false),
            (r#"{"session_id":"a"}"#, false),
        ] {
            for result in [json!(text), json!([{"type": "input_text", "text": text}])] {
                assert_eq!(ToolNoise::EXAMPLE.shows_waiting(&result), goes_on, "{result}");
            }
        }
    }
}
