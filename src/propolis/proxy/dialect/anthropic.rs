//! Anthropic's Messages API.
//! A request may hold any JSON, so nothing here assumes a shape.

use hyper::Uri;
use serde_json::{Value, json};

use super::call::{Step, ToolNoise};
use super::grammar::Grammar;
use super::json::{all_of, any_field, has_any, items};

pub struct Messages;

impl Grammar for Messages {
    fn route(&self, path: &str, uri: &Uri) -> Option<String> {
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        ["/v1/messages", "/v1/messages/count_tokens"].contains(&path).then(|| format!("{path}{query}"))
    }

    fn key_header(&self) -> (&'static str, &'static str) {
        ("x-api-key", "")
    }

    fn refusal(&self, message: &str) -> Value {
        json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}})
    }

    fn conversation_field(&self) -> &'static str {
        "messages"
    }

    fn system<'a>(&self, body: &'a Value) -> &'a Value {
        &body["system"]
    }

    fn longest_reply(&self, body: &Value) -> u64 {
        body["max_tokens"].as_u64().unwrap_or(0)
    }

    fn step(&self, body: &Value, noise: &ToolNoise) -> Option<Step> {
        let messages = items(&body["messages"]);
        let turn = &messages[messages.iter().rposition(|message| message["role"] == "assistant")?..];
        let blocks = |kind: &'static str| {
            let all = turn.iter().flat_map(|message| items(&message["content"]));
            all.filter(move |block| block["type"] == kind)
        };
        Step::of(
            blocks("tool_use").next()?["id"].to_string(),
            blocks("tool_use").map(|call| (&call["name"], &call["input"])),
            blocks("tool_result").map(|result| &result["content"]),
            noise,
        )
    }

    fn reaches_out(&self, body: &Value) -> bool {
        let foreign = |name: &str, value: &Value| match name {
            "source" => {
                value.is_object() && !["base64", "text", "content"].iter().any(|kind| value["type"] == *kind)
            }
            "tools" => !all_of(value, |tool| tool["type"].is_null() || tool["type"] == "custom"),
            _ => false,
        };
        has_any(body, &["mcp_servers", "container"])
            || any_field(body, &["input", "input_schema", "schema"], &foreign)
    }

    fn notice(&self, text: &str) -> Value {
        json!({"role": "user", "content": [{"type": "text", "text": text}]})
    }

    fn tool_fields(&self) -> &'static [&'static str] {
        &["tools", "tool_choice", "mcp_servers", "container"]
    }
}
