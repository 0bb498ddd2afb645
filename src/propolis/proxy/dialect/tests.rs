use hyper::Uri;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::Dialect::{Anthropic, Chat, Google, OpenAi};
use super::*;

fn body(dialect: Dialect, json: &Value) -> Body {
    Body::parse(dialect, json.to_string().as_bytes()).unwrap()
}

/// `run` varies all that differs between two runs of one command.
fn turn(dialect: Dialect, run: u32, result: &str) -> Step {
    let id = run.to_string();
    let arguments = json!({"command": "make", "description": format!("Try {run}")});
    let json = match dialect {
        Anthropic => json!({"messages": [
            {"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": "Bash", "input": arguments}]},
            {"role": "user", "content": [{"type": "tool_result", "content": result}]},
        ]}),
        OpenAi => json!({"input": [
            {"type": "function_call", "call_id": id, "name": "exec_command", "arguments": "{}"},
            {"type": "function_call_output", "call_id": id, "output": format!("Wall time: {run} s\n{result}")},
        ]}),
        Chat => json!({"messages": [
            {"role": "assistant", "tool_calls": [{"id": id, "function": {"name": "bash", "arguments": arguments.to_string()}}]},
            {"role": "tool", "tool_call_id": id, "content": result},
        ]}),
        Google => json!({"contents": [
            {"role": "model", "parts": [{"functionCall": {"name": "run_shell_command", "args": arguments}}]},
            {"role": "user", "parts": [{"functionResponse": {
                "id": id, "response": {"output": format!("{result}\nProcess Group PGID: {run}")},
            }}]},
        ]}),
    };
    body(dialect, &json).call(&ToolNoise::EXAMPLE).step.unwrap()
}

#[test]
fn a_step_is_its_calls_and_their_results() {
    for dialect in Dialect::ALL {
        let first = turn(dialect, 1, "failed");
        let again = turn(dialect, 2, "failed");
        assert!(first.likeness == again.likeness && first.id != again.id, "{dialect:?}");
        assert_ne!(first.likeness.close, turn(dialect, 2, "2 failed").likeness.close);
    }
}

/// The body, with a notice at the end.
fn noticed(dialect: Dialect, text: &str, tools: bool) -> String {
    let body = Body::parse(dialect, text.as_bytes()).unwrap();
    let end = body.call(&ToolNoise::EXAMPLE).outline.end;
    body.finish(&Vec::from_iter(end.map(|end| (end, "Stop.".to_owned()))), tools)
}

#[test]
fn a_notice_follows_the_users_last_message() {
    let [user, system, start] =
        ["user", "system", "assistant"].map(|role| json!({"role": role, "content": "a"}));
    for (dialect, json, place) in [
        (Anthropic, json!({}), "/messages/0/content/0/text"),
        (Anthropic, json!({"messages": [user, system]}), "/messages/1/content/0/text"),
        (Anthropic, json!({"messages": [user, start, user, start]}), "/messages/3/content/0/text"),
        (Chat, json!({"messages": [system, user, start, {"role": "tool"}]}), "/messages/4/content"),
        (OpenAi, json!({"input": "Hello."}), "/input/1/content/0/text"),
        (OpenAi, json!({"input": [{}, {}]}), "/input/2/content/0/text"),
        (Google, json!({"contents": {"parts": []}}), "/contents/1/parts/0/text"),
    ] {
        let sent: Value = serde_json::from_str(&noticed(dialect, &json.to_string(), true)).unwrap();
        assert_eq!(sent.pointer(place), Some(&json!("Stop.")), "{json}");
    }
    let paused =
        json!({"messages": [user, {"role": "assistant", "content": [{"type": "thinking"}]}]}).to_string();
    assert_eq!(noticed(Anthropic, &paused, true), paused);
}

#[test]
fn what_the_bee_wrote_keeps_its_spelling_and_cannot_hide_a_field() {
    let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    let message = format!(r#"{{"z": "\ud83d", "input": {{"b": 1.50, "a": 1e999, "deep": {deep}}}}}"#);
    let text = format!(r#"{{"z":1E2,"messages":[{message}]}}"#);
    assert!(noticed(Anthropic, &text, true).starts_with(&text[..text.len() - 2]));
    let reaches =
        |text: &str| Body::parse(Anthropic, text.as_bytes()).unwrap().call(&ToolNoise::NONE).reaches_out;
    assert!(!reaches(&text) && reaches(&format!(r#"{{"messages": {deep}}}"#)));
    let twice = r#"{"tools": [{"type": "web_search"}], "to\u006fls": []}"#;
    assert!(!reaches(twice) && !noticed(Anthropic, twice, true).contains("web_search"));
    assert!(!noticed(Anthropic, twice, false).contains("ls"));
}

#[test]
fn all_but_a_clients_own_tools_and_inline_data_reaches_out() {
    let url = "https://files.example/a";
    let said = |block: Value| json!([{"role": "user", "content": [block]}]);
    let image = |kind: &str| json!({"type": "image", "source": {"type": kind}});
    let space = |kind: &str| json!([{"type": "namespace", "tools": [{"type": kind}]}]);
    for (dialect, reaches, json) in [
        (
            Anthropic,
            false,
            json!({"tools": [{"name": "Bash"}, {"type": "custom"}], "messages": said(image("base64"))}),
        ),
        (Anthropic, false, json!({"messages": said(json!({"type": "tool_use", "input": image("url")}))})),
        (Anthropic, true, json!({"tools": [{"type": "web_search_20250305"}]})),
        (Anthropic, true, json!({"tools": {"type": "custom"}})),
        (Anthropic, true, json!({"mcp_servers": [{"url": url}]})),
        (
            Anthropic,
            true,
            json!({"messages": said(json!({"type": "tool_result", "content": [image("url")]}))}),
        ),
        (OpenAi, false, json!({"tools": space("function"), "input": said(json!({"image_url": "data:,"}))})),
        (OpenAi, false, json!({"tools": [{"type": "tool_search", "execution": "client"}]})),
        (OpenAi, true, json!({"tools": [{"type": "tool_search"}]})),
        (OpenAi, true, json!({"tools": [{"type": "not_invented_yet"}]})),
        (OpenAi, true, json!({"input": [{"type": "additional_tools", "tools": space("mcp")}]})),
        (OpenAi, true, json!({"input": said(json!({"file_url": url}))})),
        (Chat, false, json!({"tools": [{"type": "function", "function": {"parameters": {"url": url}}}]})),
        (Chat, false, json!({"model": "MadeUpResearch/m-8b", "enable_search": false, "plugins": []})),
        (Chat, false, json!({"messages": said(json!({"image_url": {"url": "data:,"}}))})),
        (Chat, true, json!({"messages": said(json!({"image_url": {"url": url}}))})),
        (Chat, true, json!({"messages": said(json!({"file": {"file_data": url}}))})),
        (Chat, true, json!({"tools": [{"type": "browser_search"}]})),
        (Chat, true, json!({"web_search_options": {}})),
        (Chat, true, json!({"model": "m", "models": ["m", "m:online"]})),
        (OpenAi, true, json!({"model": "m:online"})),
        (OpenAi, true, json!({"plugins": [{"id": "web"}]})),
        (Anthropic, true, json!({"model": "m:online"})),
        (Chat, true, json!({"model": "made-up/m:online"})),
        (OpenAi, true, json!({"prompt": {"id": "stored"}})),
        (OpenAi, true, json!({"model": "made-up-deep-research"})),
        (
            Google,
            false,
            json!({"tools": [{"functionDeclarations": []}], "contents": [{"parts": [{"inlineData": {}}]}]}),
        ),
        (Google, true, json!({"tools": [{"functionDeclarations": [], "googleSearch": {}}]})),
        (Google, true, json!({"tools": {"url_context": {}}})),
        (Google, true, json!({"contents": [{"parts": [{"file_data": {"file_uri": url}}]}]})),
        (Google, true, json!({"cachedContent": "stored"})),
    ] {
        assert_eq!(body(dialect, &json).call(&ToolNoise::EXAMPLE).reaches_out, reaches, "{json}");
    }
}

#[test]
fn only_a_models_own_paths_are_routed_and_only_what_can_be_counted() {
    let route = |dialect: Dialect, uri: &'static str| {
        let uri = Uri::from_static(uri);
        dialect.grammar().route(uri.path(), &uri)
    };
    let streamed = route(Google, "/v1beta/models/m-1.5:streamGenerateContent?fields=candidates");
    assert_eq!(streamed.unwrap(), "/v1beta/models/m-1.5:streamGenerateContent?alt=sse");
    for (dialect, path) in [
        (Google, "/v1beta/models/../files/x:generateContent"),
        (Google, "/v1beta/models/m:batchGenerateContent"),
        (OpenAi, "/v1/files"),
        (Anthropic, "/v1/responses"),
    ] {
        assert_eq!(route(dialect, path), None);
    }
    assert!(Body::parse(OpenAi, br#"{"background": true}"#).is_err());
}

#[test]
fn only_a_stream_is_made_to_ask_for_its_counts() {
    let sent = |text: &str| Body::parse(Chat, text.as_bytes()).unwrap().finish(&[], true);
    for same in [r#"{"stream": false}"#, r#"{"stream": true, "stream_options": {"include_usage": true}}"#] {
        assert_eq!(sent(same), same);
    }
    assert_eq!(sent(r#"{"stream":true}"#), r#"{"stream":true,"stream_options":{"include_usage":true}}"#);
    assert_eq!(
        sent(r#"{"stream_options":{"include_usage":false,"other":1},"stream":true}"#),
        r#"{"stream":true,"stream_options":{"include_usage":true,"other":1}}"#
    );
}

proptest! {
    #[test]
    fn no_shape_of_body_escapes_its_notices(
        name in "system|messages|input|contents|systemInstruction|tools",
        shape in r#"null|7|"a"|\[\]|\{\}|\[7\]|\[\{"role":"(user|model|assistant)"\}\]|\{"parts":7\}"#,
    ) {
        for dialect in Dialect::ALL {
            let text = format!(r#"{{"{name}": {shape}}}"#);
            prop_assert_eq!(Body::parse(dialect, text.as_bytes()).unwrap().call(&ToolNoise::EXAMPLE).step, None);
            let sent: Value = serde_json::from_str(&noticed(dialect, &text, false)).unwrap();
            prop_assert!(sent.to_string().contains("Stop.") && sent["tools"].is_null());
        }
    }
}

#[test]
fn a_step_with_no_id_of_its_own_is_new_after_a_compaction() {
    let id = |summary: &str| {
        let call = json!({"id": "call_0", "function": {"name": "read", "arguments": "{}"}});
        let messages = json!([
            {"role": "user", "content": summary},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "content": "The same text."},
        ]);
        body(Chat, &json!({"messages": messages})).call(&ToolNoise::NONE).step.unwrap().id
    };
    assert_eq!(id("I read it."), id("I read it."));
    assert_ne!(id("I read it."), id("I read it again."));
}
