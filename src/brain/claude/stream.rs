//! Turns Claude Code's JSON events into readable lines.
//! It ignores the kinds and fields that it does not know.

use jiff::Timestamp;
use serde_json::Value;

use crate::brain::events::{self, Emit, EventParser, Outcome, text_of};
use crate::brain::reader::{Conclusion, StreamEvent};
use crate::model::records::LineKind;
use crate::propolis::proxy::Tokens;

#[derive(Default)]
pub(super) struct Stream {
    longest_report: usize,
    conclusion: Option<Conclusion>,
    /// Each block of a reply is an event, and each repeats the reply's counts.
    replies: Vec<String>,
    counted: Tokens,
}

/// Subagents' replies can come between the blocks of another.
const REPLIES_REMEMBERED: usize = 64;

impl Stream {
    pub fn new(longest_report: usize) -> Self {
        Self { longest_report, ..Self::default() }
    }

    /// A reply has the counts from its start. The result makes up the rest.
    fn replied(&mut self, message: &Value, emit: Emit) {
        let Some(id) = message["id"].as_str().map(|id| crate::base::text::shorten(id, 100)) else { return };
        if !self.replies.contains(&id) {
            self.replies.insert(0, id);
            self.replies.truncate(REPLIES_REMEMBERED);
            let tokens = Tokens::from_usage(&message["usage"]);
            self.counted += tokens;
            emit(StreamEvent::Answered(200, None));
            emit(StreamEvent::Spent(tokens));
        }
    }
}

impl EventParser for Stream {
    fn event(&mut self, event: &Value, emit: Emit) {
        match (text_of(&event["type"]), text_of(&event["subtype"])) {
            ("system", "init") => {
                let version = text_of(&event["claude_code_version"]);
                let model = text_of(&event["model"]);
                events::started(&format!("Claude Code {version} · {model}"), &event["session_id"], emit);
                for server in event["mcp_servers"].as_array().into_iter().flatten() {
                    if let status @ ("failed" | "needs-auth") = text_of(&server["status"]) {
                        let line =
                            format!("the MCP server {} did not start: {status}", text_of(&server["name"]));
                        emit(StreamEvent::Line(LineKind::Error, &line));
                    }
                }
            }
            ("system", "api_retry") => {
                let error = text_of(&event["error"]);
                let attempt = &event["attempt"];
                let status = status(&event["error_status"]);
                let shown = status.map(|status| format!(" ({status})")).unwrap_or_default();
                emit(StreamEvent::Line(
                    LineKind::Error,
                    &format!("model call failed: {error}{shown}; retry {attempt}"),
                ));
                emit(StreamEvent::Answered(status.unwrap_or(502), None));
            }
            ("rate_limit_event", _) => {
                let limit = &event["rate_limit_info"];
                if limit["status"] == "rejected" && limit["isUsingOverage"] != true {
                    let reset = limit["resetsAt"].as_i64().and_then(|time| Timestamp::from_second(time).ok());
                    emit(StreamEvent::Answered(429, reset));
                }
            }
            ("assistant" | "user", _) => {
                let failed = event["error"].is_string();
                if !failed {
                    self.replied(&event["message"], emit);
                } else if event["error"] == "billing_error" {
                    emit(StreamEvent::Answered(402, None));
                }
                for block in event["message"]["content"].as_array().into_iter().flatten() {
                    describe(block, &event["parent_tool_use_id"], failed, emit);
                }
            }
            ("result", _) => {
                let rest = self.counted.raise(Tokens::from_usage(&event["usage"]));
                if rest != Tokens::default() {
                    emit(StreamEvent::Spent(rest));
                }
                self.conclusion = Some(conclusion(event, self.longest_report));
                emit(StreamEvent::Result);
            }
            _ => {}
        }
    }

    fn conclude(&mut self, exit_code: i32) -> Conclusion {
        self.conclusion.take().unwrap_or_else(|| Conclusion::silent("Claude Code", exit_code))
    }
}

fn status(value: &Value) -> Option<u16> {
    value.as_u64()?.try_into().ok()
}

fn describe(block: &Value, within: &Value, failed: bool, emit: Emit) {
    match text_of(&block["type"]) {
        "text" => emit(StreamEvent::Line(
            if failed { LineKind::Error } else { LineKind::Output },
            text_of(&block["text"]),
        )),
        "tool_use" => {
            let (tool, arguments) = (&block["name"], &block["input"]);
            events::called(text_of(tool), arguments, emit);
            emit(StreamEvent::Called { id: &block["id"], tool, arguments, within });
        }
        "tool_result" => {
            returned(&events::content_of(&block["content"]), block["is_error"] == true, emit);
            emit(StreamEvent::Returned { id: &block["tool_use_id"], content: &block["content"] });
        }
        _ => {}
    }
}

/// Bash puts a command's exit code before its output.
fn returned(content: &str, failed: bool, emit: Emit) {
    let (first, rest) = content.split_once('\n').unwrap_or((content, ""));
    let exit_code = first.strip_prefix("Exit code ").filter(|_| failed).and_then(|code| code.parse().ok());
    events::returned(if exit_code.is_some() { rest } else { content }, Outcome::of(failed, exit_code), emit);
}

fn tokens_of(model: &Value) -> u64 {
    let kinds = ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];
    kinds.iter().filter_map(|kind| model[kind].as_u64()).map(|tokens| tokens.min(1 << 40)).sum()
}

/// A failed run can have the subtype `success`; only `is_error` tells.
fn conclusion(event: &Value, longest: usize) -> Conclusion {
    let result = text_of(&event["result"]);
    let error = text_of(&event["errors"][0]);
    let cause = [error, result, text_of(&event["subtype"])].into_iter().find(|cause| !cause.is_empty());
    Conclusion {
        session_cost: event["total_cost_usd"].as_f64().filter(|cost| *cost >= 0.0),
        session_tokens: event["modelUsage"].as_object().map(|models| models.values().map(tokens_of).sum()),
        session_lost: error.starts_with("No conversation found"),
        status: status(&event["api_error_status"]),
        ..match event["is_error"].as_bool() {
            Some(false) => Conclusion::reporting(result, longest),
            _ => Conclusion::failed(cause.unwrap_or("Claude Code failed")),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(events: &[Value]) -> (Vec<String>, Conclusion) {
        events::check(Stream::new(100), events)
    }

    fn message(kind: &str, block: Value) -> Value {
        json!({"type": kind, "message": {"content": [block]}})
    }

    #[test]
    fn a_turn_reads_as_calls_results_and_text() {
        let (emitted, conclusion) = check(&[
            json!({"type": "something_new"}),
            message("assistant", json!({"type": "tool_use", "name": "Bash", "input": {"command": "ls"}})),
            message("user", json!({"type": "tool_result", "content": [{"type": "text", "text": "a.md"}]})),
            message("assistant", json!({"type": "text", "text": "Done."})),
            json!({"type": "result", "is_error": false, "result": "Done.", "total_cost_usd": 0.25}),
        ]);
        assert_eq!(
            emitted,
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
    fn a_reply_counts_once_and_the_result_adds_only_the_rest() {
        let usage = |output| json!({"input_tokens": 70, "output_tokens": output});
        let block = json!({"type": "assistant", "message": {"id": "one", "usage": usage(1)}});
        let (emitted, _) = check(&[block.clone(), block, json!({"type": "result", "usage": usage(9)})]);
        let spent = [(70, 1), (0, 8)].map(|(input, output)| {
            format!("{:?}", StreamEvent::Spent(Tokens { input, output, ..Tokens::default() }))
        });
        assert_eq!(emitted, ["Answered(200, None)", &spent[0], &spent[1], "Result"]);
    }

    #[test]
    fn a_sessions_tokens_are_those_of_all_its_models() {
        let models = json!({"a": {"inputTokens": 1, "outputTokens": 2}, "b": {"cacheReadInputTokens": 4, "cacheCreationInputTokens": 8}});
        assert_eq!(check(&[json!({"type": "result", "modelUsage": models})]).1.session_tokens, Some(15));
    }

    #[test]
    fn a_session_id_cannot_be_a_flag() {
        let (emitted, _) = check(&[
            json!({"type": "system", "subtype": "init", "session_id": format!("--{}", "a".repeat(34))}),
        ]);
        assert!(emitted.iter().all(|item| !item.starts_with("Session")), "{emitted:?}");
    }
}
