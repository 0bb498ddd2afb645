//! The Chat Completions API, which OpenAI defined and most other providers and local servers speak.
//! A request may hold any JSON, so nothing here assumes a shape.

use hyper::Uri;
use serde_json::{Value, json};

use super::call::{Step, ToolNoise};
use super::grammar::{Grammar, UNSTATED_REPLY};
use super::json::{all_of, any_field, items};
use super::openai::Responses;
use crate::base::json;

pub struct ChatCompletions;

impl Grammar for ChatCompletions {
    fn route(&self, path: &str, _uri: &Uri) -> Option<String> {
        (path == "/v1/chat/completions").then(|| path.to_owned())
    }

    fn key_header(&self) -> (&'static str, &'static str) {
        Responses.key_header()
    }

    fn refusal(&self, message: &str) -> Value {
        Responses.refusal(message)
    }

    /// A stream has no counts unless they are asked for, and a call that is not streamed must not ask.
    fn asking_for_counts(&self, body: &Value) -> Option<(&'static str, Value)> {
        let options = &body["stream_options"];
        (body["stream"] == true && options["include_usage"] != true).then(|| {
            let mut options = options.as_object().cloned().unwrap_or_default();
            options.insert("include_usage".to_owned(), true.into());
            ("stream_options", options.into())
        })
    }

    fn conversation_field(&self) -> &'static str {
        "messages"
    }

    fn system<'a>(&self, _body: &'a Value) -> &'a Value {
        &Value::Null
    }

    fn longest_reply(&self, body: &Value) -> u64 {
        let limit = body["max_completion_tokens"].as_u64().or(body["max_tokens"].as_u64());
        limit.unwrap_or(UNSTATED_REPLY).saturating_mul(body["n"].as_u64().unwrap_or(1).max(1))
    }

    fn step(&self, body: &Value, noise: &ToolNoise) -> Option<Step> {
        let messages = items(&body["messages"]);
        let start = messages.iter().rposition(|message| message["role"] == "assistant")?;
        let (said, after) = (&messages[start], &messages[start + 1..]);
        let calls = items(&said["tool_calls"]);
        let functions = calls.iter().map(|call| call.get("function").unwrap_or(&call["custom"]));
        let functions: Vec<_> = functions
            .chain(said.get("function_call").filter(|call| call.is_object()))
            .map(|function| (&function["name"], arguments(function)))
            .collect();
        let results =
            after.iter().filter(|message| message["role"] == "tool" || message["role"] == "function");
        functions.first().and(results.clone().next())?;
        // Some servers give every call the same id, or none.
        Step::of(
            Step::id_after(&messages[..=start]),
            functions.iter().map(|(name, arguments)| (*name, arguments)),
            results.map(|result| &result["content"]),
            noise,
        )
    }

    fn reaches_out(&self, body: &Value) -> bool {
        let in_the_client = |tool: &Value| tool["type"] == "function" || tool["type"] == "custom";
        let foreign = |name: &str, value: &Value| match (name, value.as_str()) {
            ("tools", _) => !all_of(value, in_the_client),
            (_, None) => false,
            // Bare base64 has no colon.
            ("file_data" | "data", Some(data)) => !data.starts_with("data:") && data.contains("://"),
            (_, Some(url)) => name.ends_with("url") && !url.starts_with("data:"),
        };
        any_field(body, &["parameters", "arguments", "schema", "json_schema", "metadata"], &foreign)
    }

    /// Many models' templates take a system message only at the start.
    fn notice(&self, text: &str) -> Value {
        json!({"role": "user", "content": text})
    }

    fn tool_fields(&self) -> &'static [&'static str] {
        &["tools", "tool_choice", "parallel_tool_calls", "functions", "function_call"]
    }
}

/// They are JSON inside a string.
fn arguments(function: &Value) -> Value {
    let given = function.get("arguments").unwrap_or(&function["input"]);
    given.as_str().and_then(|text| json::read(text).ok()).unwrap_or_else(|| given.clone())
}
