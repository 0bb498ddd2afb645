//! Turns Claude Code's JSON events into readable lines. Unknown events and fields are ignored.

use serde_json::Value;

use super::{Conclusion, Heard, Reader};
use crate::protocol::LineKind;
use crate::text;

const LONGEST_EVENT: usize = 4 << 20;
const RESULT_LINES: usize = 20;
const RESULT_CHARACTERS: usize = 2000;

pub(super) struct Stream {
    longest_report: usize,
    conclusion: Option<Conclusion>,
    skipping: bool,
}

impl Stream {
    pub fn new(longest_report: usize) -> Self {
        Self { longest_report, conclusion: None, skipping: false }
    }
}

impl Reader for Stream {
    fn longest_line(&self) -> usize {
        LONGEST_EVENT
    }

    fn read(&mut self, line: &str, whole: bool, hear: &mut dyn FnMut(Heard)) {
        if !whole && !self.skipping {
            hear(Heard::Line(LineKind::Note, "an event of over 4 MiB is not shown"));
        }
        self.skipping = !whole;
        if !whole {
            return;
        }
        let Ok(event @ Value::Object(_)) = serde_json::from_str(line) else {
            return hear(Heard::Line(LineKind::Output, line));
        };
        match (words(&event["type"]), words(&event["subtype"])) {
            ("system", "init") => started(&event, hear),
            ("system", "api_retry") => {
                let (error, attempt) = (words(&event["error"]), &event["attempt"]);
                let status =
                    event["error_status"].as_u64().map(|status| format!(" ({status})")).unwrap_or_default();
                hear(Heard::Line(
                    LineKind::Error,
                    &format!("model call failed: {error}{status}; retry {attempt}"),
                ));
            }
            ("assistant" | "user", _) => {
                for block in event["message"]["content"].as_array().into_iter().flatten() {
                    if let Some((kind, text)) = describe(block, event["error"].is_string()) {
                        hear(Heard::Line(kind, &text));
                    }
                }
            }
            ("result", _) => {
                self.conclusion = Some(conclusion(&event, self.longest_report));
                hear(Heard::Result);
            }
            _ => {}
        }
    }

    fn conclude(&mut self, exit_code: i32) -> Conclusion {
        self.conclusion.take().unwrap_or_else(|| Conclusion {
            failure: Some(format!("Claude Code exited with code {exit_code} and gave no result")),
            ..Conclusion::default()
        })
    }
}

fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn started(event: &Value, hear: &mut dyn FnMut(Heard)) {
    let session = words(&event["session_id"]);
    // It goes on the next command line, so it must be nothing but a UUID.
    let hex_group = |group: &str| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_hexdigit());
    if session.len() == 36 && session.split('-').all(hex_group) {
        hear(Heard::Session(session));
    }
    let (version, model) = (words(&event["claude_code_version"]), words(&event["model"]));
    hear(Heard::Line(LineKind::Note, &format!("Claude Code {version} · {model} · session {session}")));
}

fn describe(block: &Value, failed: bool) -> Option<(LineKind, String)> {
    match words(&block["type"]) {
        "text" => {
            Some((if failed { LineKind::Error } else { LineKind::Output }, words(&block["text"]).to_owned()))
        }
        "tool_use" => {
            let input = &block["input"];
            let main = ["command", "file_path", "pattern", "url", "description"]
                .iter()
                .find_map(|key| input[key].as_str());
            let detail =
                main.map_or_else(|| text::shorten(&input.to_string(), RESULT_CHARACTERS), str::to_owned);
            Some((LineKind::Tool, format!("{}  {detail}", words(&block["name"]))))
        }
        "tool_result" => {
            let content = match &block["content"] {
                Value::Array(parts) => {
                    parts.iter().map(|part| words(&part["text"])).collect::<Vec<_>>().join("\n")
                }
                content => words(content).to_owned(),
            };
            Some((
                if block["is_error"] == true { LineKind::Error } else { LineKind::Result },
                abridge(&content),
            ))
        }
        _ => None,
    }
}

fn abridge(content: &str) -> String {
    let shown =
        text::shorten(&content.lines().take(RESULT_LINES).collect::<Vec<_>>().join("\n"), RESULT_CHARACTERS);
    match content.lines().count().saturating_sub(shown.lines().count()) {
        0 => shown,
        more => format!("{shown}\n… {} more", text::count(more as u64, "line")),
    }
}

/// A failed run can have the subtype `success`; only `is_error` tells.
fn conclusion(event: &Value, longest: usize) -> Conclusion {
    let (result, error) = (words(&event["result"]), words(&event["errors"][0]));
    let failed = event["is_error"] != false;
    let cause = [error, result, words(&event["subtype"])].into_iter().find(|cause| !cause.is_empty());
    Conclusion {
        failure: failed.then(|| text::shorten(cause.unwrap_or("Claude Code failed"), 300)),
        report: if failed { String::new() } else { text::shorten_middle(result.trim(), longest) },
        shortened: result.trim().chars().count() > longest,
        session_cost: event["total_cost_usd"].as_f64().filter(|cost| *cost >= 0.0),
        session_lost: error.starts_with("No conversation found"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(events: &[Value]) -> (Vec<String>, Conclusion) {
        let (mut stream, mut heard) = (Stream::new(100), Vec::new());
        for event in events {
            stream.read(&event.to_string(), true, &mut |item| heard.push(format!("{item:?}")));
        }
        (heard, stream.conclude(1))
    }

    fn message(kind: &str, block: Value) -> Value {
        json!({"type": kind, "message": {"content": [block]}})
    }

    #[test]
    fn a_turn_reads_as_calls_results_and_text() {
        let (heard, conclusion) = check(&[
            json!({"type": "something_new"}),
            message("assistant", json!({"type": "tool_use", "name": "Bash", "input": {"command": "ls"}})),
            message("user", json!({"type": "tool_result", "content": [{"type": "text", "text": "a.md"}]})),
            message("assistant", json!({"type": "text", "text": "Done."})),
            json!({"type": "result", "is_error": false, "result": "Done.", "total_cost_usd": 0.25}),
        ]);
        assert_eq!(
            heard,
            [r#"Line(Tool, "Bash  ls")"#, r#"Line(Result, "a.md")"#, r#"Line(Output, "Done.")"#, "Result"]
        );
        assert_eq!(
            conclusion,
            Conclusion { report: "Done.".into(), session_cost: Some(0.25), ..Conclusion::default() }
        );
    }

    #[test]
    fn success_with_is_error_is_a_failure_and_so_is_silence() {
        let (_, conclusion) =
            check(&[json!({"type": "result", "subtype": "success", "is_error": true, "result": "401"})]);
        assert_eq!(conclusion.failure.unwrap(), "401");
        assert!(check(&[]).1.failure.unwrap().contains("no result"));
    }

    #[test]
    fn a_session_id_cannot_be_a_flag() {
        let (heard, _) = check(&[
            json!({"type": "system", "subtype": "init", "session_id": format!("--{}", "a".repeat(34))}),
        ]);
        assert!(heard.iter().all(|item| !item.starts_with("Session")), "{heard:?}");
    }
}
