//! The entries of a conversation, read from OpenClaw's messages.
//! Their text is the model's or a command's: it is never safe to print as it is.

use serde_json::Value;

use crate::base::text;

/// How much of a tool's arguments and output is kept, in characters.
const LONGEST_TOOL_TEXT: usize = 20_000;
/// How `exec` ends the output of a command that failed. A history has no other sign of it.
const EXITED: &str = "(Command exited with code ";
const ASK_USER: &str = "ask_user";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    Employee(String),
    /// Markdown.
    Assistant(String),
    Tool(ToolCall),
    Failure(String),
    Note(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The command, the path or the query.
    pub subject: String,
    /// Absent while it runs.
    pub output: Option<String>,
    pub failed: bool,
}

impl ToolCall {
    pub(super) fn started(id: &Value, name: &Value, arguments: &Value) -> Self {
        // Rarely used tools are called through one named `tool_call`.
        if name == "tool_call" && arguments["id"].is_string() {
            return Self::started(id, &arguments["id"], &arguments["args"]);
        }
        let telling =
            ["command", "cmd", "path", "query", "url"].iter().find_map(|key| arguments[key].as_str());
        let subject = match (telling, arguments.as_object()) {
            _ if name == ASK_USER => {
                let questions = items(&arguments["questions"]).map(|asked| string(&asked["question"]));
                questions.collect::<Vec<_>>().join("\n")
            }
            (Some(subject), _) => subject.to_owned(),
            (None, Some(members)) if !members.is_empty() => arguments.to_string(),
            _ => String::new(),
        };
        let subject = text::shorten(&subject, LONGEST_TOOL_TEXT);
        Self { id: string(id), name: string(name), subject, ..Self::default() }
    }

    pub(super) fn ended(id: &Value, result: &Value, is_error: &Value) -> Self {
        let said = text_of(result);
        // `tool_call` wraps the result of the tool that it called.
        if let Ok(wrapper) = serde_json::from_str::<Value>(&said)
            && wrapper["tool"]["name"].is_string()
            && wrapper["result"]["content"].is_array()
        {
            let inner = &wrapper["result"];
            return Self::ended(id, inner, if is_error == true { is_error } else { &inner["isError"] });
        }
        let stated = said.rsplit_once(EXITED).and_then(|(_, end)| end.strip_suffix(')')?.parse().ok());
        let exit_code = result["details"]["exitCode"].as_i64().or(stated).unwrap_or(0);
        let said = said.replace(&format!("\n\n{EXITED}"), &format!("\n{EXITED}"));
        let output = Some(text::shorten_middle(&said, LONGEST_TOOL_TEXT));
        Self { id: string(id), output, failed: is_error == true || exit_code != 0, ..Self::default() }
    }

    /// Adds a call to `entries`, or gives its outcome to the call that is waiting for it.
    pub fn record(self, entries: &mut Vec<Entry>) {
        let waiting = entries.iter_mut().rev().find_map(|entry| match entry {
            Entry::Tool(call) if call.id == self.id && call.output.is_none() => Some(call),
            _ => None,
        });
        match waiting {
            Some(call) => {
                (call.output, call.failed) = (self.output, self.failed);
                // The answers come in words, and then again as JSON.
                if let Some(output) = call.output.as_mut().filter(|_| call.name == ASK_USER) {
                    output.truncate(output.rfind("\n\n{").unwrap_or(output.len()));
                }
            }
            None if self.output.is_none() => entries.push(Entry::Tool(self)),
            None => {}
        }
    }
}

pub(super) fn entries(messages: &Value) -> Vec<Entry> {
    let mut entries = Vec::new();
    for message in items(messages) {
        let said = text_of(message);
        match message["role"].as_str() {
            Some("user") => entries.push(Entry::Employee(said)),
            Some("assistant") if message["stopReason"] == "error" => {
                entries.push(Entry::Failure(message["errorMessage"].as_str().map_or(said, str::to_owned)));
            }
            Some("assistant") => {
                entries.extend((!said.trim().is_empty()).then_some(Entry::Assistant(said)));
                for call in items(&message["content"]).filter(|part| part["type"] == "toolCall") {
                    ToolCall::started(&call["id"], &call["name"], &call["arguments"]).record(&mut entries);
                }
            }
            _ if message["customType"] == "run-failed-before-reply" => entries.push(Entry::Failure(said)),
            _ if message["display"] == false => {}
            Some("toolResult") => {
                ToolCall::ended(&message["toolCallId"], message, &message["isError"]).record(&mut entries);
            }
            _ => entries.extend((!said.trim().is_empty()).then_some(Entry::Note(said))),
        }
    }
    entries
}

/// `content` is a string in a user's message, and a list of parts elsewhere.
pub(super) fn text_of(message: &Value) -> String {
    match &message["content"] {
        Value::String(text) => text.clone(),
        parts => items(parts).filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n\n"),
    }
}

pub(super) fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
