//! Google's `generateContent` API.
//! It takes each field under two spellings, `fileData` and `file_data`.

use anyhow::{Result, ensure};
use hyper::Uri;
use serde_json::{Value, json};

use super::call::{Step, ToolNoise};
use super::grammar::{Grammar, UNSTATED_REPLY};
use super::json::{all_of, any_field, has_any, items};

pub struct GenerateContent;

impl Grammar for GenerateContent {
    /// The query is the door's own: a bee's could ask for a reply without its token counts.
    fn route(&self, path: &str, _uri: &Uri) -> Option<String> {
        let (model, method) = path.strip_prefix("/v1beta/models/")?.split_once(':')?;
        let query = match method {
            "generateContent" => "",
            "streamGenerateContent" => "?alt=sse",
            _ => return None,
        };
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
        model.bytes().all(plain).then(|| format!("{path}{query}"))
    }

    fn key_header(&self) -> (&'static str, &'static str) {
        ("x-goog-api-key", "")
    }

    fn refusal(&self, message: &str) -> Value {
        json!({"error": {"code": 400, "status": "INVALID_ARGUMENT", "message": message}})
    }

    fn check(&self, body: &Value) -> Result<()> {
        ensure!(body["system_instruction"].is_null(), "spell `system_instruction` as `systemInstruction`");
        Ok(())
    }

    fn conversation_field(&self) -> &'static str {
        "contents"
    }

    fn system<'a>(&self, body: &'a Value) -> &'a Value {
        &body["systemInstruction"]["parts"]
    }

    fn longest_reply(&self, body: &Value) -> u64 {
        body["generationConfig"]["maxOutputTokens"].as_u64().unwrap_or(UNSTATED_REPLY)
    }

    fn step(&self, body: &Value, noise: &ToolNoise) -> Option<Step> {
        let contents = items(&body["contents"]);
        let start = contents.iter().rposition(|content| content["role"] == "model")?;
        let parts = |kind: &'static str| {
            let all = contents[start..].iter().flat_map(|content| items(&content["parts"]));
            all.filter_map(move |part| part.get(kind))
        };
        Step::of(
            // A call need not have an id.
            Step::id_after(&contents[..=start]),
            parts("functionCall").map(|call| (&call["name"], &call["args"])),
            parts("functionResponse").map(|result| &result["response"]),
            noise,
        )
    }

    fn reaches_out(&self, body: &Value) -> bool {
        let declares = |name: &String| ["functionDeclarations", "function_declarations"].contains(&&**name);
        let plain = |tool: &Value| tool.as_object().is_some_and(|fields| fields.keys().all(declares));
        let fetched = |name: &str, _: &Value| ["fileData", "file_data"].contains(&name);
        // A cache at the provider may hold tools.
        has_any(body, &["cachedContent", "cached_content"])
            || !all_of(&body["tools"], plain)
            || any_field(body, &["args", "response", "tools", "generationConfig"], &fetched)
    }

    fn notice(&self, text: &str) -> Value {
        json!({"role": "user", "parts": [{"text": text}]})
    }

    fn tool_fields(&self) -> &'static [&'static str] {
        &["tools", "toolConfig", "tool_config", "cachedContent", "cached_content"]
    }
}
