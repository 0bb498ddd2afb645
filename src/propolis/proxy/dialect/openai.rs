//! OpenAI's Responses API.
//! A request may hold any JSON, so nothing here assumes a shape.

use anyhow::{Result, ensure};
use hyper::Uri;
use serde_json::{Value, json};

use super::call::{Step, ToolNoise};
use super::grammar::{Grammar, UNSTATED_REPLY};
use super::json::{all_of, any_field, has_any, items};

pub struct Responses;

impl Grammar for Responses {
    fn route(&self, path: &str, _uri: &Uri) -> Option<String> {
        (path == "/v1/responses").then(|| path.to_owned())
    }

    fn key_header(&self) -> (&'static str, &'static str) {
        ("authorization", "Bearer ")
    }

    fn refusal(&self, message: &str) -> Value {
        json!({"error": {"type": "invalid_request_error", "message": message, "param": null, "code": null}})
    }

    fn check(&self, body: &Value) -> Result<()> {
        let waits = body["background"].is_null() || body["background"] == false;
        ensure!(waits, "a background reply cannot be counted; leave `background` out");
        Ok(())
    }

    fn conversation_field(&self) -> &'static str {
        "input"
    }

    fn system<'a>(&self, body: &'a Value) -> &'a Value {
        &body["instructions"]
    }

    fn longest_reply(&self, body: &Value) -> u64 {
        body["max_output_tokens"].as_u64().unwrap_or(UNSTATED_REPLY)
    }

    fn step(&self, body: &Value, noise: &ToolNoise) -> Option<Step> {
        let is = |item: &Value, end| item["type"].as_str().is_some_and(|kind| kind.ends_with(end));
        let input = items(&body["input"]);
        let end = input.iter().rposition(|item| is(item, "_output") || item["role"] == "user")?;
        let results: Vec<_> = input[..=end].iter().rev().take_while(|item| is(item, "_output")).collect();
        let before = input[..=end].iter().rev().skip(results.len());
        let calls = before.take_while(|item| !is(item, "_output") && item["role"] != "user");
        Step::of(
            results.first()?["call_id"].to_string(),
            calls
                .filter(|item| is(item, "_call"))
                .map(|call| (&call["name"], call.get("arguments").unwrap_or(&call["input"]))),
            results.iter().map(|result| &result["output"]),
            noise,
        )
    }

    fn reaches_out(&self, body: &Value) -> bool {
        let foreign = |name: &str, value: &Value| {
            let address = |url: &str| !url.starts_with("data:");
            (name == "tools" && !all_of(value, runs_in_the_client))
                || (name.ends_with("url") && value.as_str().is_some_and(address))
        };
        // What is stored at the provider may hold tools, and some models search unasked.
        has_any(body, &["prompt", "conversation", "previous_response_id", "web_search_options"])
            || body["model"].as_str().is_some_and(|model| model.contains("search"))
            || any_field(body, &["parameters", "arguments", "schema", "output_schema"], &foreign)
    }

    fn notice(&self, text: &str) -> Value {
        json!({"type": "message", "role": "developer", "content": [{"type": "input_text", "text": text}]})
    }

    fn tool_fields(&self) -> &'static [&'static str] {
        &["tools", "tool_choice", "prompt"]
    }
}

/// A namespace's own `tools` are judged in their turn.
fn runs_in_the_client(tool: &Value) -> bool {
    match tool["type"].as_str() {
        Some("function" | "custom" | "namespace") => true,
        Some("tool_search") => tool["execution"] == "client",
        _ => false,
    }
}
