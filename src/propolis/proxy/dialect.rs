//! What the door reads in a request to a model, and what it adds to one.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::sceau;

/// A request for a model's reply, before it is sent.
#[derive(Debug, Default, PartialEq)]
pub struct Call {
    /// The characters of the conversation so far.
    pub conversation: usize,
    /// A generous guess at the tokens that it will take.
    pub most_tokens: u64,
    /// The tool calls whose results it brings.
    pub step: Option<Step>,
}

#[derive(Debug, PartialEq)]
pub struct Step {
    /// The same for a request that is sent again.
    pub id: String,
    /// The same for the same calls with the same results.
    pub digest: String,
}

pub(super) struct Body(Value);

impl Body {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let body: Value = serde_json::from_slice(bytes).context("its body is not JSON")?;
        ensure!(body.is_object(), "its body is not a JSON object");
        Ok(Self(body))
    }

    pub fn call(&self, bytes: usize) -> Call {
        Call {
            conversation: self.0["messages"].to_string().chars().count(),
            most_tokens: (bytes as u64 / 2).saturating_add(self.0["max_tokens"].as_u64().unwrap_or(0)),
            step: self.step(),
        }
    }

    /// Instructions go where no brain's own compaction can drop them: outside the conversation.
    pub fn instruct(&mut self, text: &str) {
        let block = |text: &str| json!({"type": "text", "text": text});
        let mut blocks = match self.0["system"].take() {
            Value::Array(blocks) => blocks,
            other => other.as_str().map(block).into_iter().collect(),
        };
        blocks.push(block(text));
        self.0["system"] = blocks.into();
    }

    pub fn remove_tools(&mut self) {
        if let Some(fields) = self.0.as_object_mut() {
            fields.retain(|name, _| !["tools", "tool_choice", "mcp_servers"].contains(&name.as_str()));
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_string().into_bytes()
    }

    fn step(&self) -> Option<Step> {
        let messages = self.0["messages"].as_array()?;
        let turn = &messages[messages.iter().rposition(|message| message["role"] == "assistant")?..];
        let blocks = |kind: &'static str| {
            let all = turn.iter().filter_map(|message| message["content"].as_array()).flatten();
            all.filter(move |block| block["type"] == kind)
        };
        let calls: Vec<_> =
            blocks("tool_use").map(|call| (&call["name"], essentials(&call["input"]))).collect();
        let results: Vec<_> =
            blocks("tool_result").map(|result| without_reminders(&result["content"])).collect();
        Some(Step {
            id: blocks("tool_use").next()?["id"].to_string(),
            digest: sceau::sha256(json!([calls, results]).to_string()),
        })
    }
}

/// A model words its `description` of one same command differently each time.
fn essentials(input: &Value) -> Value {
    let mut input = input.clone();
    input.as_object_mut().filter(|fields| fields.len() > 1).map(|fields| fields.remove("description"));
    input
}

/// Claude Code appends notes of its own to some results.
fn without_reminders(content: &Value) -> Value {
    content
        .as_str()
        .map_or(content.clone(), |text| text.split("<system-reminder>").next().map(str::trim_end).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(id: &str, description: &str, result: &str) -> Step {
        let call = json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "make", "description": description}});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": result});
        let messages =
            json!([{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]);
        Body(json!({"messages": messages})).step().unwrap()
    }

    #[test]
    fn a_step_is_its_calls_and_their_results() {
        assert_eq!(step("1", "Build", "failed").digest, step("2", "Try again", "failed").digest);
        assert_ne!(step("1", "Build", "failed").digest, step("2", "Build", "2 failed").digest);
    }

    #[test]
    fn instructions_follow_any_system_prompt() {
        for (system, blocks) in [(json!(null), 1), (json!("Be brief."), 2), (json!([{}, {}]), 3)] {
            let mut body = Body(json!({"system": system}));
            body.instruct("Stop.");
            assert_eq!(body.0["system"][blocks - 1]["text"], "Stop.");
        }
    }
}
