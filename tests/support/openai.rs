//! A scripted model that speaks OpenAI's Responses API.

use std::io::{self, Write};

use serde_json::json;

use super::anthropic::{INPUT_TOKENS, OUTPUT_TOKENS, Reply};
use super::http::{Events, respond};

/// Current models call Codex's tools from a script, which is what a `Call` becomes.
pub fn answer(out: &mut dyn Write, number: usize, reply: Reply) -> io::Result<()> {
    answer_counting(out, number, reply, INPUT_TOKENS)
}

pub fn answer_counting(out: &mut dyn Write, number: usize, reply: Reply, input: u64) -> io::Result<()> {
    let item = match reply {
        Reply::Say(text) => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        Reply::Call(tool, arguments) => json!({
            "type": "custom_tool_call", "call_id": format!("call_{number}"), "name": "exec",
            "input": format!("// @exec: {{\"yield_time_ms\": 200000}}\ntext(await tools.{tool}({arguments}));"),
        }),
        Reply::Error(status, headers) => {
            return respond(out, status, &headers, &json!({"error": {"message": status}}).to_string());
        }
    };
    let id = format!("resp_{number}");
    let usage = json!({
        "input_tokens": input, "input_tokens_details": {"cached_tokens": 200},
        "output_tokens": OUTPUT_TOKENS, "total_tokens": input + OUTPUT_TOKENS,
    });
    let mut events = Events::begin(out)?;
    events.send(json!({"type": "response.created", "response": {"id": id, "usage": null}}))?;
    events.send(json!({"type": "response.output_item.done", "item": item}))?;
    events.send(json!({"type": "response.completed", "response": {"id": id, "usage": usage}}))?;
    events.finish()
}
