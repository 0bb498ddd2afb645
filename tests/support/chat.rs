//! A scripted model that speaks Chat Completions, and refuses what OpenAI's reference says that it refuses.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::anthropic::{INPUT_TOKENS, OUTPUT_TOKENS, Reply};
use super::http::{Request, Server, respond};

/// Among the input tokens of each reply.
pub const CACHED_TOKENS: u64 = 200;
const JSON: &str = "content-type: application/json\r\n";

/// `script` gets each call, and how many came before it.
pub fn model(script: impl Fn(&Request, usize) -> Reply + Send + Sync + 'static) -> Server {
    let count = AtomicUsize::new(0);
    Server::start(false, move |request, out| match request.line.trim_end_matches(" HTTP/1.1") {
        "GET /v1/models" => {
            respond(out, "200 OK", JSON, r#"{"object": "list", "data": [{"id": "made-up"}]}"#)
        }
        "POST /v1/chat/completions" => match refusal(&request.body) {
            Some(why) => fail(out, "400 Bad Request", "", why),
            None => {
                let number = count.fetch_add(1, Ordering::SeqCst);
                answer(out, &request.body, number, script(request, number))
            }
        },
        _ => fail(out, "404 Not Found", "", "Unknown request URL."),
    })
}

fn refusal(body: &Value) -> Option<&'static str> {
    let Some(messages) = body["messages"].as_array().filter(|messages| !messages.is_empty()) else {
        return Some("'messages' must be a list that is not empty.");
    };
    let mut unanswered: Vec<&Value> = Vec::new();
    for message in messages {
        if message["role"] == "tool" {
            let Some(call) = unanswered.iter().position(|id| **id == message["tool_call_id"]) else {
                return Some("A message with role 'tool' must answer a preceding message with 'tool_calls'.");
            };
            unanswered.remove(call);
        } else if !unanswered.is_empty() {
            break;
        }
        unanswered.extend(message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["id"]));
    }
    let has = |field: &str| !body[field].is_null();
    let rules = [
        (!unanswered.is_empty(), "A message with 'tool_calls' must be followed by a tool message for each."),
        (!body["model"].is_string(), "You must provide a model."),
        (has("stream_options") && body["stream"] != true, "'stream_options' is only allowed with 'stream'."),
        (
            !has("tools") && (has("tool_choice") || has("parallel_tool_calls")),
            "'tool_choice' and 'parallel_tool_calls' are only allowed with 'tools'.",
        ),
    ];
    rules.into_iter().find_map(|(is_broken, why)| is_broken.then_some(why))
}

fn fail(out: &mut dyn Write, status: &str, headers: &str, why: &str) -> io::Result<()> {
    let error =
        json!({"error": {"message": why, "type": "invalid_request_error", "param": null, "code": null}});
    respond(out, status, &format!("{headers}{JSON}"), &error.to_string())
}

fn answer(out: &mut dyn Write, body: &Value, number: usize, reply: Reply) -> io::Result<()> {
    let (message, finish) = match reply {
        Reply::Say(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Reply::Call(name, input) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call =
                json!({"index": 0, "id": format!("call_{number}"), "type": "function", "function": function});
            (json!({"role": "assistant", "content": null, "tool_calls": [call]}), "tool_calls")
        }
        Reply::Error(status, headers) => return fail(out, status, &headers, status),
    };
    let usage = json!({
        "prompt_tokens": INPUT_TOKENS, "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "completion_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    });
    let chunk = |choices: Value, usage: &Value| json!({"id": format!("chatcmpl-{number}"), "model": body["model"], "choices": choices, "usage": usage});
    if body["stream"] != true {
        let choices = json!([{"index": 0, "message": message, "finish_reason": finish}]);
        return respond(out, "200 OK", JSON, &chunk(choices, &usage).to_string());
    }
    let mut chunks = vec![
        chunk(json!([{"index": 0, "delta": message, "finish_reason": null}]), &Value::Null),
        chunk(json!([{"index": 0, "delta": {}, "finish_reason": finish}]), &Value::Null),
    ];
    if body["stream_options"]["include_usage"] == true {
        chunks.push(chunk(json!([]), &usage));
    }
    let events: String = chunks.iter().map(|chunk| format!("data: {chunk}\n\n")).collect();
    respond(out, "200 OK", "content-type: text/event-stream\r\n", &(events + "data: [DONE]\n\n"))
}
