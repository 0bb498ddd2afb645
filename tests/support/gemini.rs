//! A scripted model that speaks the Gemini API, and the Code Assist API that a login uses.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::anthropic::{INPUT_TOKENS, OUTPUT_TOKENS, Reply};
use super::http::{Events, Request, respond};

const JSON: &str = "content-type: application/json\r\n";

/// Answers what Gemini CLI asks beside its conversation, if `request` is such a thing. None of it costs tokens.
pub fn aside(request: &Request, out: &mut dyn Write) -> Option<io::Result<()>> {
    let body = if request.line.contains(":generateContent") {
        let route = json!({"complexity_reasoning": "Simple.", "complexity_score": 1, "reasoning": "Simple.", "model_choice": "flash"});
        wrapped(request, json!({"candidates": [candidate(json!({"text": route.to_string()}))]}))
    } else if request.line.contains("/v1internal") && !request.line.contains(":streamGenerateContent") {
        json!({"currentTier": {"id": "standard-tier"}, "cloudaicompanionProject": "made-up"})
    } else {
        return None;
    };
    Some(respond(out, "200 OK", JSON, &body.to_string()))
}

/// An error's `retry-after` header goes where Google puts it, in the body.
pub fn answer(out: &mut dyn Write, request: &Request, reply: Reply) -> io::Result<()> {
    answer_counting(out, request, reply, INPUT_TOKENS)
}

pub fn answer_counting(out: &mut dyn Write, request: &Request, reply: Reply, input: u64) -> io::Result<()> {
    let part = match reply {
        Reply::Say(text) => json!({"text": text}),
        Reply::Call(name, args) => json!({"functionCall": {"name": name, "args": args}}),
        Reply::Error(status, headers) => {
            let delay = headers.trim().strip_prefix("retry-after: ").map(|seconds| format!("{seconds}s"));
            let details = json!([{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]);
            let error =
                json!({"code": status[..3].parse::<u16>().unwrap(), "message": status, "details": details});
            return respond(out, status, JSON, &json!({"error": error}).to_string());
        }
    };
    let usage = json!({
        "promptTokenCount": input, "cachedContentTokenCount": 200, "candidatesTokenCount": OUTPUT_TOKENS - 10,
        "thoughtsTokenCount": 10, "totalTokenCount": input + OUTPUT_TOKENS,
    });
    let mut events = Events::begin(out)?;
    events.send(wrapped(request, json!({"candidates": [candidate(part)], "usageMetadata": usage})))?;
    events.finish()
}

fn candidate(part: Value) -> Value {
    json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"})
}

fn wrapped(request: &Request, response: Value) -> Value {
    if request.line.contains("/v1internal") { json!({"response": response}) } else { response }
}
