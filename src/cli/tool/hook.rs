//! Hooks. Through one, a bee with a mounted login gets new Phares and vitals, and waits for its limits.
//! Through the other, what a CLI asks with a tool of its own reaches the operatrice.

use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::base::json;
use crate::cli::output;
use crate::protocol::ToolCall;

const NO_EVENT: &str = "standard input is not a hook's event";

/// Its name, and all of it.
fn read_event() -> Result<(String, Value)> {
    // It holds a tool's result, and so any JSON at all.
    let event = io::read_to_string(io::stdin()).map_err(Into::into).and_then(|text| json::read(&text));
    let event = event.context(NO_EVENT)?;
    Ok((event["hook_event_name"].as_str().context(NO_EVENT)?.to_owned(), event))
}

fn tell_model(event_name: &str, text: &str) -> Result<()> {
    let context = json!({"hookEventName": event_name, "additionalContext": text});
    output::write(json!({"hookSpecificOutput": context}).to_string().as_bytes())
}

pub async fn answer(door: &Path) -> Result<()> {
    let (name, event) = read_event()?;
    let (subagent, fresh) = (event["agent_id"].is_string(), name.ends_with("Start"));
    let news = super::door::post(door, &ToolCall::Hook { subagent, fresh }).await?;
    if news.is_empty() { Ok(()) } else { tell_model(&name, &news) }
}

pub async fn ask(door: &Path) -> Result<()> {
    let (name, event) = read_event()?;
    let question = texts(&event["tool_input"]).join("\n");
    // The CLI has already told its model that the question was accepted.
    match super::door::post(door, &ToolCall::Ask { question }).await {
        Ok(receipt) => tell_model(&name, &receipt),
        Err(error) => tell_model(&name, &format!("That did not reach the operatrice: {error:#}")),
    }
}

/// All the texts of a tool's input, whatever its shape. A question comes before the list of its choices.
fn texts(input: &Value) -> Vec<&str> {
    match input {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => {
            let (plain, nested): (Vec<_>, Vec<_>) = fields.values().partition(|value| value.is_string());
            plain.into_iter().chain(nested).flat_map(texts).collect()
        }
        _ => Vec::new(),
    }
}
