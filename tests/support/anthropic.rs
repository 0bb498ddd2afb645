//! A scripted model that speaks Anthropic's Messages API.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::http::{Events, Request, Server, respond};
use super::prefix;

/// What each reply reports.
pub const INPUT_TOKENS: u64 = 1000;
pub const OUTPUT_TOKENS: u64 = 50;

pub enum Reply {
    Say(String),
    /// A tool's name and input. In this dialect, a list of inputs is one call for each.
    Call(&'static str, Value),
    /// A status, and header lines.
    Error(&'static str, String),
}

pub fn say(text: impl Into<String>) -> Reply {
    Reply::Say(text.into())
}

pub fn bash(command: &str) -> Reply {
    Reply::Call("Bash", json!({"command": command}))
}

/// `script` gets each request, and how many came before it.
pub fn model(tls: bool, script: impl Fn(&Request, usize) -> Reply + Send + Sync + 'static) -> Server {
    let count = AtomicUsize::new(0);
    Server::start(tls, move |request, out| {
        prefix::refuse(request, out).unwrap_or_else(|| {
            let number = count.fetch_add(1, Ordering::SeqCst);
            answer(out, request, number, script(request, number), json!({"input_tokens": INPUT_TOKENS}))
        })
    })
}

/// `usage` holds the counts of the input.
pub fn answer(
    out: &mut dyn Write,
    request: &Request,
    number: usize,
    reply: Reply,
    usage: Value,
) -> io::Result<()> {
    match reply {
        Reply::Say(text) => {
            let block = [json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text})];
            stream(out, request, number, vec![block], "end_turn", usage)
        }
        Reply::Call(name, input) => {
            let call = |(index, input): (usize, Value)| {
                let id = format!("toolu_{number}{}", "_".repeat(index));
                let block = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
                [block, json!({"type": "input_json_delta", "partial_json": input.to_string()})]
            };
            let inputs = input.as_array().cloned().unwrap_or(vec![input]);
            stream(
                out,
                request,
                number,
                inputs.into_iter().enumerate().map(call).collect(),
                "tool_use",
                usage,
            )
        }
        Reply::Error(status, headers) => {
            let error = json!({"type": "error", "error": {"type": "api_error", "message": status}});
            respond(out, status, &format!("{headers}content-type: application/json\r\n"), &error.to_string())
        }
    }
}

/// Each of `blocks` is a block's start and its one delta.
fn stream(
    out: &mut dyn Write,
    request: &Request,
    number: usize,
    mut blocks: Vec<[Value; 2]>,
    stop: &str,
    mut usage: Value,
) -> io::Result<()> {
    if request.body["thinking"]["type"].as_str().is_some_and(|kind| kind != "disabled") {
        let signed = json!({"type": "signature_delta", "signature": prefix::signature(request)});
        blocks.insert(0, [json!({"type": "thinking", "thinking": "", "signature": ""}), signed]);
    }
    usage["output_tokens"] = 1.into();
    let message = json!({
        "id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": request.body["model"],
        "content": [], "usage": usage,
    });
    let mut events = Events::begin(out)?;
    events.send(json!({"type": "message_start", "message": message}))?;
    for (index, [block, delta]) in blocks.into_iter().enumerate() {
        events.send(json!({"type": "content_block_start", "index": index, "content_block": block}))?;
        events.send(json!({"type": "content_block_delta", "index": index, "delta": delta}))?;
        events.send(json!({"type": "content_block_stop", "index": index}))?;
    }
    events.send(json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT_TOKENS}}))?;
    events.send(json!({"type": "message_stop"}))?;
    events.finish()
}

impl Request {
    pub fn system(&self) -> String {
        self.body["system"].to_string()
    }

    pub fn messages(&self) -> String {
        self.body["messages"].to_string()
    }
}
