//! A scripted OpenAI-compatible model on loopback, which records the key and the body of each request.
//! It never decides by the clock: it obeys the last order in the conversation, and waits for the test.
//!
//! | A line of the employee's message | The model |
//! | --- | --- |
//! | `SAY: text` | streams the text, with `\n` for a new line |
//! | `HOLD: text` | streams the text, waits for `release`, then says `released` |
//! | `LONG: number` | says `word` that many times, then `the end` |
//! | `RUN: command` | calls `exec`, then says `result: ` and what came back |
//! | `CALL: tool {json}` | calls that tool, then does the same |

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::eventually;
use crate::support::http::{self, Server};

/// A longer result is not said again, so that the call stays on screen.
const LONGEST_ECHO: usize = 8000;

#[derive(Clone, Debug)]
pub struct Request {
    pub line: String,
    /// The bearer token, or an empty text.
    pub key: String,
    pub body: Value,
}

#[derive(Default)]
struct Script {
    requests: Vec<Request>,
    revoked: Vec<String>,
    is_out_of_credit: bool,
    releases: usize,
}

type Shared = Mutex<Script>;

pub struct Provider {
    base_url: String,
    shared: Arc<Shared>,
}

impl Provider {
    pub fn start() -> Self {
        let shared = Arc::<Shared>::default();
        let served = shared.clone();
        let server = Server::start(false, move |request, out| serve(&served, request, out));
        Self { base_url: format!("{}/v1", server.url()), shared }
    }

    /// What `cell add` needs to use it.
    pub fn options(&self) -> [&str; 4] {
        ["--base-url", &self.base_url, "--model", "m1"]
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.lock().unwrap().requests.clone()
    }

    /// From now on this key gets a 401, as does a request with none.
    pub fn revoke(&self, key: &str) {
        self.shared.lock().unwrap().revoked.push(key.to_owned());
    }

    /// While this holds, every request gets OpenAI's answer for a spent quota.
    pub fn set_out_of_credit(&self, is_out: bool) {
        self.shared.lock().unwrap().is_out_of_credit = is_out;
    }

    /// Lets every held reply finish.
    pub fn release(&self) {
        self.shared.lock().unwrap().releases += 1;
    }
}

fn serve(shared: &Shared, request: &http::Request, stream: &mut dyn Write) -> io::Result<()> {
    let (key, body) = (bearer(request), &request.body);
    let mut script = shared.lock().unwrap();
    script.requests.push(Request { line: request.line.clone(), key: key.clone(), body: body.clone() });
    let number = script.requests.len();
    let (refused, releases) = (key.is_empty() || script.revoked.contains(&key), script.releases);
    if script.is_out_of_credit {
        let message = "You exceeded your current quota, please check your plan and billing details.";
        let error = json!({"error": {"message": message, "type": "insufficient_quota", "code": "insufficient_quota"}});
        return answer(stream, "429 Too Many Requests", &error);
    }
    drop(script);
    if refused {
        let error = json!({"error": {"message": "Incorrect API key provided", "code": "invalid_api_key"}});
        return answer(stream, "401 Unauthorized", &error);
    }
    write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")?;
    let mut emit = |delta: Value, finish: Option<&str>| {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
        write!(stream, "data: {}\n\n", json!({"object": "chat.completion.chunk", "choices": [choice]}))
    };
    let (order, mut rest) = last_order(body);
    if body.to_string().contains("summary with these exact section headings") {
        rest = format!(
            "## Decisions\n{order}{rest}\n## Open TODOs\nNone.\n## Constraints/Rules\nNone.\n\
             ## Pending user asks\nNone.\n## Exact identifiers\nNone."
        );
    }
    let call = match order {
        "RUN: " => Some(("exec", json!({"command": rest}).to_string())),
        "CALL: " => rest.split_once(' ').map(|(tool, arguments)| (tool, arguments.to_owned())),
        _ => None,
    };
    if let Some((name, arguments)) = call {
        let id = format!("call{number}");
        let function = json!({"name": name, "arguments": arguments});
        emit(
            json!({"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}),
            None,
        )?;
        emit(json!({}), Some("tool_calls"))?;
    } else if order == "LONG: " {
        emit(json!({"content": "word ".repeat(rest.trim().parse().unwrap()) + "the end"}), Some("stop"))?;
    } else {
        for word in rest.replace("\\n", "\n").split_inclusive(' ') {
            emit(json!({"content": word}), None)?;
        }
        if order == "HOLD: " {
            eventually("the release of a held reply", || {
                (shared.lock().unwrap().releases != releases).then_some(())
            });
            emit(json!({"content": " released"}), None)?;
        }
        emit(json!({}), Some("stop"))?;
    }
    let usage = json!({"prompt_tokens": 12_000, "completion_tokens": 50, "total_tokens": 12_050});
    write!(
        stream,
        "data: {}\n\n",
        json!({"object": "chat.completion.chunk", "choices": [], "usage": usage})
    )?;
    write!(stream, "data: [DONE]\n\n")
}

pub fn bearer(request: &http::Request) -> String {
    request.header("authorization").trim_start_matches("Bearer").trim().to_owned()
}

pub fn answer(out: &mut dyn Write, status: &str, body: &Value) -> io::Result<()> {
    http::respond(out, status, "content-type: application/json\r\n", &body.to_string())
}

/// The Gateway adds messages of its own after the employee's, so the last message will not do.
fn last_order(body: &Value) -> (&'static str, String) {
    for message in body["messages"].as_array().into_iter().flatten().rev() {
        let text = match &message["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        if message["role"] == "tool" {
            return ("SAY: ", format!("result: {}", if text.len() > LONGEST_ECHO { "long" } else { &text }));
        }
        for line in text.lines().rev().filter(|_| message["role"] == "user") {
            let orders = ["SAY: ", "LONG: ", "HOLD: ", "RUN: ", "CALL: "].into_iter();
            if let Some((at, order)) = orders.filter_map(|order| Some((line.find(order)?, order))).min() {
                return (order, line[at + order.len()..].to_owned());
            }
        }
    }
    ("SAY: ", "Hello from the model.".to_owned())
}
