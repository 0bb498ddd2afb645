//! A scripted OpenAI-compatible model on loopback, which records the key and the body of each request.
//! It never decides by the clock: it obeys the last order in the conversation, and waits for the test.
//!
//! | A line of the employee's message | The model |
//! | --- | --- |
//! | `SAY: text` | streams the text, with `\n` for a new line |
//! | `HOLD: text` | streams the text, waits for `release`, then says `released` |
//! | `RUN: command` | calls `exec`, then says `result: ` and what came back |
//! | `CALL: tool {json}` | calls that tool, then does the same |

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    /// The bearer token, or an empty text.
    pub key: String,
    pub body: Value,
}

#[derive(Default)]
struct Script {
    requests: Vec<Request>,
    revoked: Vec<String>,
    releases: usize,
}

#[derive(Clone)]
pub struct Provider {
    base_url: String,
    shared: Arc<(Mutex<Script>, Condvar)>,
}

impl Provider {
    /// Listens in the caller's network namespace until the test ends.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let base_url = format!("http://{}/v1", listener.local_addr().unwrap());
        let provider = Self { base_url, shared: Arc::default() };
        let server = provider.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                thread::spawn(move || server.serve(&stream));
            }
        });
        provider
    }

    /// What `cell add` needs to use it.
    pub fn options(&self) -> [&str; 4] {
        ["--base-url", &self.base_url, "--model", "m1"]
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.0.lock().unwrap().requests.clone()
    }

    /// From now on this key gets a 401, as does a request with none.
    pub fn revoke(&self, key: &str) {
        self.shared.0.lock().unwrap().revoked.push(key.to_owned());
    }

    /// Lets every held reply finish.
    pub fn release(&self) {
        self.shared.0.lock().unwrap().releases += 1;
        self.shared.1.notify_all();
    }

    fn serve(&self, mut stream: impl Read + Write) -> io::Result<()> {
        let (_, key, body) = read_request(&mut stream)?;
        let body: Value = serde_json::from_slice(&body).unwrap_or_default();
        let mut script = self.shared.0.lock().unwrap();
        script.requests.push(Request { key: key.clone(), body: body.clone() });
        let (refused, releases) = (key.is_empty() || script.revoked.contains(&key), script.releases);
        drop(script);
        if refused {
            let error =
                json!({"error": {"message": "Incorrect API key provided", "code": "invalid_api_key"}});
            return answer(&mut stream, "401 Unauthorized", &error);
        }
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")?;
        let mut emit = |delta: Value, finish: Option<&str>| {
            let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
            write!(stream, "data: {}\n\n", json!({"object": "chat.completion.chunk", "choices": [choice]}))
        };
        let (order, rest) = last_order(&body);
        let call = match order {
            "RUN: " => Some(("exec", json!({"command": rest}).to_string())),
            "CALL: " => rest.split_once(' ').map(|(tool, arguments)| (tool, arguments.to_owned())),
            _ => None,
        };
        if let Some((name, arguments)) = call {
            let id = format!("call{}", self.requests().len());
            let function = json!({"name": name, "arguments": arguments});
            emit(
                json!({"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}),
                None,
            )?;
            emit(json!({}), Some("tool_calls"))?;
        } else {
            for word in rest.replace("\\n", "\n").split_inclusive(' ') {
                emit(json!({"content": word}), None)?;
            }
            if order == "HOLD: " {
                let script = self.shared.0.lock().unwrap();
                drop(self.shared.1.wait_while(script, |script| script.releases == releases));
                emit(json!({"content": " released"}), None)?;
            }
            emit(json!({}), Some("stop"))?;
        }
        write!(stream, "data: [DONE]\n\n")
    }
}

/// The first line, the bearer token and the body.
pub fn read_request(stream: impl Read) -> io::Result<(String, String, Vec<u8>)> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| {
        let mut pairs = head.iter().filter_map(|line| line.split_once(": "));
        pairs.find(|(found, _)| found.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    };
    let mut body = vec![0; header("content-length").parse().unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let key = header("authorization").trim_start_matches("Bearer").trim().to_owned();
    Ok((head.first().cloned().unwrap_or_default(), key, body))
}

pub fn answer(mut stream: impl Write, status: &str, body: &Value) -> io::Result<()> {
    let body = body.to_string();
    let head =
        format!("content-type: application/json\r\ncontent-length: {}\r\nconnection: close", body.len());
    write!(stream, "HTTP/1.1 {status}\r\n{head}\r\n\r\n{body}")?;
    stream.flush()
}

/// The Gateway adds messages of its own after the employee's, so the last message will not do.
fn last_order(body: &Value) -> (&'static str, String) {
    for message in body["messages"].as_array().into_iter().flatten().rev() {
        let text = match &message["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        if message["role"] == "tool" {
            return ("SAY: ", format!("result: {text}"));
        }
        for line in text.lines().rev().filter(|_| message["role"] == "user") {
            let orders = ["SAY: ", "HOLD: ", "RUN: ", "CALL: "].into_iter();
            if let Some((at, order)) = orders.filter_map(|order| Some((line.find(order)?, order))).min() {
                return (order, line[at + order.len()..].to_owned());
            }
        }
    }
    ("SAY: ", "Hello from the model.".to_owned())
}
