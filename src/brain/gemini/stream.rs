//! Turns Gemini CLI's JSON events into readable lines.
//! It ignores the kinds and fields that it does not know.

use serde_json::{Value, json};

use crate::brain::events::{self, Emit, EventParser, Outcome, text_of};
use crate::brain::reader::{Conclusion, StreamEvent};
use crate::model::records::LineKind;
use crate::propolis::proxy::Tokens;

/// Of one message, which comes in pieces.
const LONGEST_MESSAGE: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Stream {
    longest_report: usize,
    started: bool,
    /// What the model has said since its last tool call, and how many bytes of that are logged.
    message: String,
    logged: usize,
    conclusion: Option<Conclusion>,
    /// Of a call that failed before its session began.
    early_status: Option<u16>,
}

impl Stream {
    pub fn new(longest_report: usize) -> Self {
        Self { longest_report, ..Self::default() }
    }

    fn said(&mut self, piece: &str, emit: Emit) {
        if self.message.len() > LONGEST_MESSAGE {
            self.log_up_to(self.message.len(), emit);
            self.message.drain(..self.message.floor_char_boundary(LONGEST_MESSAGE / 2));
            self.logged = self.message.len();
        }
        let start = self.message.len();
        self.message.push_str(piece);
        if let Some(end) = piece.rfind('\n') {
            self.log_up_to(start + end + 1, emit);
        }
    }

    fn log_up_to(&mut self, end: usize, emit: Emit) {
        if end > self.logged {
            let lines = &self.message[self.logged..end];
            emit(StreamEvent::Line(LineKind::Output, lines.strip_suffix('\n').unwrap_or(lines)));
        }
        self.logged = end;
    }

    fn ended(&mut self, event: &Value, emit: Emit) {
        let stats = &event["stats"];
        // Only the total has the tokens of its thoughts.
        let output = stats["total_tokens"]
            .as_u64()
            .zip(stats["input_tokens"].as_u64())
            .map(|(all, input)| all.saturating_sub(input));
        emit(StreamEvent::Spent(Tokens::from_usage(&json!({
            "promptTokenCount": stats["input_tokens"], "cachedContentTokenCount": stats["cached"], "candidatesTokenCount": output,
        }))));
        self.conclusion = Some(match text_of(&event["status"]) {
            "success" => Conclusion::reporting(&self.message, self.longest_report),
            _ => Conclusion::failed(event["error"]["message"].as_str().unwrap_or("Gemini CLI failed")),
        });
        emit(StreamEvent::Result);
    }
}

impl EventParser for Stream {
    fn event(&mut self, event: &Value, emit: Emit) {
        if event["type"] == "message" && event["role"] == "assistant" {
            return self.said(text_of(&event["content"]), emit);
        }
        self.log_up_to(self.message.len(), emit);
        match text_of(&event["type"]) {
            "init" => {
                self.started = true;
                events::started(
                    &format!("Gemini CLI · {}", text_of(&event["model"])),
                    &event["session_id"],
                    emit,
                );
            }
            "tool_use" => {
                (self.message, self.logged) = (String::new(), 0);
                let (tool, arguments) = (&event["tool_name"], &event["parameters"]);
                events::called(text_of(tool), arguments, emit);
                emit(StreamEvent::Called { id: &event["tool_id"], tool, arguments, within: &Value::Null });
            }
            "tool_result" => {
                let output = event.get("output").unwrap_or(&event["error"]["message"]);
                events::returned(
                    &events::content_of(output),
                    Outcome::of(event["status"] != "success", None),
                    emit,
                );
                emit(StreamEvent::Returned { id: &event["tool_id"], content: output });
            }
            "error" => emit(StreamEvent::Line(LineKind::Error, text_of(&event["message"]))),
            "result" => self.ended(event, emit),
            _ => {}
        }
    }

    /// With a login it first asks about the account, and exits with 1 if that fails.
    fn read_error(&mut self, line: &str) {
        if !self.started
            && let Some((_, status)) = line.strip_suffix(')').and_then(|line| line.rsplit_once("(Status: "))
        {
            self.early_status = status.parse().ok();
        }
    }

    /// A session that cannot be resumed gives no event at all. A refused call's status is the exit code's only trace.
    fn conclude(&mut self, exit_code: i32) -> Conclusion {
        let silent =
            || Conclusion { session_lost: !self.started, ..Conclusion::silent("Gemini CLI", exit_code) };
        let status =
            [401, 429, 500, 502, 503, 504].into_iter().find(|status| i32::from(status % 256) == exit_code);
        Conclusion { status: status.or(self.early_status), ..self.conclusion.take().unwrap_or_else(silent) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exit_code_tells_a_rate_limit() {
        assert_eq!(
            [173, 145, 247, 1].map(|code| Stream::new(100).conclude(code).status),
            [Some(429), Some(401), Some(503), None]
        );
    }

    #[test]
    fn pieces_become_lines_and_the_report_is_what_follows_the_last_call() {
        let say = |piece| json!({"type": "message", "role": "assistant", "content": piece, "delta": true});
        let (emitted, conclusion) = events::check(
            Stream::new(100),
            &[
                json!({"type": "message", "role": "user", "content": "Go."}),
                say("Look"),
                say("ing."),
                json!({"type": "tool_use", "tool_name": "glob", "parameters": {"pattern": "*"}}),
                say("Oné\nTw"),
                say("o"),
                json!({"type": "result", "status": "success"}),
            ],
        );
        let lines = [r#"Output, "Looking.""#, r#"Tool, "glob  *""#, r#"Output, "Oné""#, r#"Output, "Two""#];
        assert_eq!(emitted[..4], lines.map(|line| format!("Line({line})")));
        assert_eq!(conclusion.report, "Oné\nTwo");
    }
}
