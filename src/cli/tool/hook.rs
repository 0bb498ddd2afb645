//! The after-tool hook through which a bee with a mounted login gets new Phares and vitals, and waits for its limits.

use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use crate::cli::output;
use crate::protocol::ToolCall;

#[derive(Deserialize)]
struct Occasion {
    hook_event_name: String,
    /// Set for a subagent's tool call.
    agent_id: Option<String>,
}

pub async fn answer(door: &Path) -> Result<()> {
    let Occasion { hook_event_name, agent_id } =
        serde_json::from_reader(io::stdin().lock()).context("standard input is not a hook's event")?;
    let news = super::door::post(door, &ToolCall::Hook { subagent: agent_id.is_some() }).await?;
    if news.is_empty() {
        return Ok(());
    }
    let context = json!({"hookEventName": hook_event_name, "additionalContext": news});
    output::write(json!({"hookSpecificOutput": context}).to_string().as_bytes())
}
