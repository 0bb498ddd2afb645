//! The hook through which a bee with a mounted login gets new Phares and vitals, and waits for its limits.

use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use crate::base::json;
use crate::cli::output;
use crate::protocol::ToolCall;

pub async fn answer(door: &Path) -> Result<()> {
    // It holds a tool's result, and so any JSON at all.
    let event = io::read_to_string(io::stdin()).map_err(Into::into).and_then(|text| json::read(&text));
    let event = event.context("standard input is not a hook's event")?;
    let hook_event_name =
        event["hook_event_name"].as_str().context("standard input is not a hook's event")?;
    let (subagent, fresh) = (event["agent_id"].is_string(), hook_event_name.ends_with("Start"));
    let news = super::door::post(door, &ToolCall::Hook { subagent, fresh }).await?;
    if news.is_empty() {
        return Ok(());
    }
    let context = json!({"hookEventName": hook_event_name, "additionalContext": news});
    output::write(json!({"hookSpecificOutput": context}).to_string().as_bytes())
}
