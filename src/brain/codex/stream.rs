//! Turns Codex's JSON events into readable lines.
//! It ignores the kinds and fields that it does not know.

use serde_json::Value;

use crate::brain::events::{self, Emit, EventParser, Outcome, text_of};
use crate::brain::reader::{Conclusion, StreamEvent};
use crate::model::records::LineKind;

#[derive(Default)]
pub(super) struct Stream {
    longest_report: usize,
    started: bool,
    last_message: String,
    conclusion: Option<Conclusion>,
}

impl Stream {
    pub fn new(longest_report: usize) -> Self {
        Self { longest_report, ..Self::default() }
    }

    fn completed(&mut self, item: &Value, emit: Emit) {
        let failed = item["status"] != "completed";
        let outcome = Outcome::of(failed, item["exit_code"].as_i64());
        match text_of(&item["type"]) {
            "agent_message" => {
                text_of(&item["text"]).clone_into(&mut self.last_message);
                emit(StreamEvent::Line(LineKind::Output, &self.last_message));
            }
            "command_execution" => events::returned(text_of(&item["aggregated_output"]), outcome, emit),
            "mcp_tool_call" if item["error"].is_object() => {
                events::returned(text_of(&item["error"]["message"]), Outcome::Failed, emit)
            }
            "mcp_tool_call" => {
                events::returned(&events::content_of(&item["result"]["content"]), outcome, emit)
            }
            "file_change" => {
                for change in item["changes"].as_array().into_iter().flatten() {
                    let line = format!("{}  {}", text_of(&change["kind"]), text_of(&change["path"]));
                    emit(StreamEvent::Line(if failed { LineKind::Error } else { LineKind::Tool }, &line));
                }
            }
            // Its warning about our own flag, at each launch.
            "error" if text_of(&item["message"]).starts_with("`--dangerously-bypass-hook-trust`") => {}
            // Codex goes on after these.
            "error" => emit(StreamEvent::Line(LineKind::Note, text_of(&item["message"]))),
            _ => {}
        }
    }

    fn end(&mut self, conclusion: Conclusion, emit: Emit) {
        self.conclusion = Some(conclusion);
        emit(StreamEvent::Result);
    }
}

impl EventParser for Stream {
    fn event(&mut self, event: &Value, emit: Emit) {
        let item = &event["item"];
        match (text_of(&event["type"]), text_of(&item["type"])) {
            ("thread.started", _) => {
                self.started = true;
                events::started("Codex", &event["thread_id"], emit);
            }
            ("item.started", "command_execution") => events::called("shell", item, emit),
            ("item.started", "mcp_tool_call") => {
                events::called(text_of(&item["tool"]), &item["arguments"], emit)
            }
            ("item.completed", _) => self.completed(item, emit),
            ("error", _) => emit(StreamEvent::Line(LineKind::Error, text_of(&event["message"]))),
            ("turn.completed", _) => {
                self.end(Conclusion::reporting(&self.last_message, self.longest_report), emit)
            }
            ("turn.failed", _) => self
                .end(Conclusion::failed(event["error"]["message"].as_str().unwrap_or("Codex failed")), emit),
            _ => {}
        }
    }

    /// A session that cannot be resumed gives no event at all.
    fn conclude(&mut self, exit_code: i32) -> Conclusion {
        let silent = || Conclusion { session_lost: !self.started, ..Conclusion::silent("Codex", exit_code) };
        self.conclusion.take().unwrap_or_else(silent)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_warning_is_no_failure_and_the_last_message_is_the_report() {
        let done = |item| json!({"type": "item.completed", "item": item});
        let (emitted, conclusion) = events::check(
            Stream::new(100),
            &[
                done(json!({"type": "error", "message": "Unknown model."})),
                done(json!({"type": "agent_message", "text": "Looking."})),
                done(
                    json!({"type": "file_change", "status": "completed", "changes": [{"kind": "add", "path": "a.md"}]}),
                ),
                done(json!({"type": "agent_message", "text": "Done."})),
                json!({"type": "turn.completed"}),
            ],
        );
        assert_eq!(
            [&emitted[0], &emitted[2]],
            [r#"Line(Note, "Unknown model.")"#, r#"Line(Tool, "add  a.md")"#]
        );
        assert_eq!(conclusion, Conclusion { report: "Done.".into(), ..Conclusion::default() });
    }

    #[test]
    fn a_session_is_lost_only_if_it_never_started() {
        let lost = |events: &[Value]| events::check(Stream::new(100), events).1.session_lost;
        assert!(lost(&[]) && !lost(&[json!({"type": "thread.started"})]));
    }
}
