//! A scripted model that speaks Anthropic's Messages API.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::http::{Events, Request, Server, respond};

/// What each reply reports.
pub const INPUT_TOKENS: u64 = 1000;
pub const OUTPUT_TOKENS: u64 = 50;

pub enum Reply {
    Say(String),
    /// A tool's name and input.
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
        let number = count.fetch_add(1, Ordering::SeqCst);
        match script(request, number) {
            Reply::Say(text) => {
                let (block, delta) =
                    (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}));
                stream(out, request, number, [block, delta], "end_turn")
            }
            Reply::Call(name, input) => {
                let block =
                    json!({"type": "tool_use", "id": format!("toolu_{number}"), "name": name, "input": {}});
                let delta = json!({"type": "input_json_delta", "partial_json": input.to_string()});
                stream(out, request, number, [block, delta], "tool_use")
            }
            Reply::Error(status, headers) => {
                let error = json!({"type": "error", "error": {"type": "api_error", "message": status}});
                respond(
                    out,
                    status,
                    &format!("{headers}content-type: application/json\r\n"),
                    &error.to_string(),
                )
            }
        }
    })
}

fn stream(
    out: &mut dyn Write,
    request: &Request,
    number: usize,
    content: [Value; 2],
    stop: &str,
) -> io::Result<()> {
    let [block, delta] = content;
    let message = json!({
        "id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": request.body["model"],
        "content": [], "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 1},
    });
    let mut events = Events::begin(out)?;
    for event in [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT_TOKENS}}),
        json!({"type": "message_stop"}),
    ] {
        events.send(event)?;
    }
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
