//! The bee's tools over MCP, as an agent CLI starts them inside the enclos. A change here needs a new `TOOLS_VERSION`.

use std::path::PathBuf;

use anyhow::Result;
use rmcp::model::{JsonObject, Tool};
use serde_json::{Value, json};

use crate::cli::mcp::{Toolbox, tool};
use crate::protocol::ToolCall;

/// Each tool's name, what a model is told of it, and its arguments, which are all text.
const TOOLS: [(&str, &str, &[&str]); 6] = [
    (
        "swarmlet",
        "Run one of the Swarmlets that your instructions list, with its input as JSON.",
        &["name", "input"],
    ),
    (
        "carnet",
        "Replace your carnet: the notebook that you are given at the start of every fresh session, across missions. \
         Send its whole new text.",
        &["text"],
    ),
    (
        "search",
        "Search all your past reports and data, including what no longer fits in your memory.",
        &["words"],
    ),
    (
        "ask",
        "Ask the operatrice a question. It returns at once; her answer comes in this cycle or before your next.",
        &["question"],
    ),
    (
        "propose",
        "Propose a mission, in Markdown, to another bee. It runs only if the operatrice approves it.",
        &["bee", "mission"],
    ),
    ("finish", "Say that the whole mission is done, with its final report. Then end your turn.", &["report"]),
];

pub struct BeeTools {
    pub door: PathBuf,
}

impl Toolbox for BeeTools {
    fn tools(&self) -> Vec<Tool> {
        let of_texts = |(name, description, arguments): (&'static str, &'static str, &[&str])| {
            let properties = arguments.iter().map(|name| (name.to_string(), json!({"type": "string"})));
            tool(name, description, JsonObject::from_iter(properties).into(), arguments)
        };
        TOOLS.map(of_texts).into_iter().chain([plan()]).collect()
    }

    async fn call(&self, name: &str, mut arguments: JsonObject) -> Result<String> {
        let call = match name {
            "plan" => ToolCall::Plan { plan: plan_in(arguments) },
            _ => {
                arguments.insert("tool".to_owned(), name.into());
                serde_json::from_value(arguments.into())?
            }
        };
        super::door::post(&self.door, &call).await
    }
}

fn plan() -> Tool {
    let text = |description: &str| json!({"type": "string", "description": description});
    let step = json!({
        "type": "object",
        "properties": {
            "name": text("A short name, of a-z, 0-9, - and _."),
            "bee": text("A bee of your team."),
            "text": text("All that this bee needs to know, in Markdown."),
            "after": {"type": "array", "items": text("The name of a step whose work it starts from.")},
            "cycles": {"type": "integer", "description": "The most cycles that it may take; 1 if absent."},
        },
        "required": ["name", "bee", "text"],
    });
    tool(
        "plan",
        "Hand in the plan of a goal that you coordinate. Its steps run once the operatrice approves it. Then end your turn.",
        json!({"steps": {"type": "array", "items": step}}),
        &["steps"],
    )
}

/// The arguments are the plan. A model may wrap them in a `plan`, as an object or as its text.
fn plan_in(mut arguments: JsonObject) -> String {
    match arguments.remove("plan") {
        Some(Value::String(text)) => text,
        wrapped => wrapped.unwrap_or_else(|| arguments.into()).to_string(),
    }
}
