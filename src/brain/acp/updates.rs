//! Turns a session's updates into readable lines, and keeps the agent's last message.
//! It ignores the kinds and fields that it does not know.

use std::collections::HashMap;

use serde_json::Value;

use crate::base::text;
use crate::brain::events::{self, Emit, Outcome, text_of};
use crate::brain::reader::StreamEvent;
use crate::model::records::LineKind;

/// Of one message, which comes in pieces.
const LONGEST_MESSAGE: usize = 4 << 20;
const MOST_OPEN_CALLS: usize = 256;
/// In characters: what is kept of an open call's id, title and output.
const LONGEST_KEPT: usize = 4000;
const MOST_DOLLARS: f64 = 1e6;

#[derive(Default)]
pub(super) struct Updates {
    /// What the agent has said since its last tool call.
    message: String,
    message_id: Value,
    /// The start of a line that is not logged yet, and whether it is a thought.
    unlogged: String,
    is_thought: bool,
    calls: HashMap<String, OpenCall>,
    pub session_cost: Option<f64>,
}

/// An update holds only the fields that changed.
#[derive(Default)]
struct OpenCall {
    title: String,
    detail: String,
    output: String,
    logged: bool,
}

impl Updates {
    pub fn last_message(&self) -> &str {
        &self.message
    }

    pub fn take(&mut self, update: &Value, emit: Emit) {
        match text_of(&update["sessionUpdate"]) {
            "agent_message_chunk" => self.said(update, emit),
            "agent_thought_chunk" => self.log(&block_text(&update["content"]), true, emit),
            "tool_call" | "tool_call_update" => {
                self.flush(emit);
                self.call(update, emit);
            }
            "plan" => {
                self.flush(emit);
                log_plan(&update["entries"], emit);
            }
            // An agent that does not know its model's price says 0.
            "usage_update" if update["cost"]["currency"] == "USD" => {
                let cost =
                    update["cost"]["amount"].as_f64().filter(|cost| *cost > 0.0 && *cost < MOST_DOLLARS);
                self.session_cost = cost.or(self.session_cost);
            }
            _ => {}
        }
    }

    fn said(&mut self, update: &Value, emit: Emit) {
        let id = &update["messageId"];
        if id.is_string() && *id != self.message_id {
            self.flush(emit);
            self.message.clear();
            self.message_id = id.clone();
        }
        if self.message.len() > LONGEST_MESSAGE {
            self.message.drain(..self.message.floor_char_boundary(self.message.len() - LONGEST_MESSAGE / 2));
        }
        let piece = block_text(&update["content"]);
        self.message.push_str(&piece);
        self.log(&piece, false, emit);
    }

    fn log(&mut self, piece: &str, is_thought: bool, emit: Emit) {
        if is_thought != self.is_thought || self.unlogged.len() > LONGEST_MESSAGE {
            self.flush(emit);
            self.is_thought = is_thought;
        }
        let (lines, rest) = piece.split_at(piece.rfind('\n').map_or(0, |end| end + 1));
        if !lines.is_empty() {
            self.unlogged.push_str(lines);
            self.flush(emit);
        }
        self.unlogged.push_str(rest);
    }

    /// Logs a line that has not ended.
    pub fn flush(&mut self, emit: Emit) {
        if self.is_thought {
            for line in self.unlogged.lines().filter(|line| !line.trim().is_empty()) {
                emit(StreamEvent::Line(LineKind::Output, &format!("(thinking) {line}")));
            }
        } else if !self.unlogged.is_empty() {
            emit(StreamEvent::Line(
                LineKind::Output,
                self.unlogged.strip_suffix('\n').unwrap_or(&self.unlogged),
            ));
        }
        self.unlogged.clear();
    }

    /// A call is logged once it runs, since its input may still be arriving while it is pending.
    fn call(&mut self, update: &Value, emit: Emit) {
        let kept = |text: &str| text::shorten(text, LONGEST_KEPT);
        let id = kept(text_of(&update["toolCallId"]));
        if update["sessionUpdate"] == "tool_call" {
            self.message.clear();
        }
        let mut call = self.calls.remove(&id).unwrap_or_default();
        // Some agents name the tool first, and then retitle the call with its input.
        if call.title.is_empty() {
            call.title = kept(text_of(&update["title"]));
        }
        if let Some(detail) = detail(update) {
            call.detail = kept(&detail);
        }
        let status = text_of(&update["status"]);
        let has_ended = matches!(status, "completed" | "failed");
        let is_crowded = self.calls.len() >= MOST_OPEN_CALLS;
        let is_whole = status == "in_progress" || has_ended || is_crowded;
        if is_whole && !std::mem::replace(&mut call.logged, true) && !call.title.is_empty() {
            let detail = if call.title.contains(&call.detail) { "" } else { &call.detail };
            emit(StreamEvent::Line(LineKind::Tool, format!("{}  {detail}", call.title).trim_end()));
        }
        let output = output(update);
        if has_ended {
            let output = output.unwrap_or(call.output);
            let outcome = Outcome::of(status == "failed", update["rawOutput"]["metadata"]["exit"].as_i64());
            if !output.is_empty() || outcome != Outcome::Succeeded {
                events::returned(&output, outcome, emit);
            }
        } else if !is_crowded {
            call.output = output.map_or(call.output, |output| events::excerpt(&output));
            self.calls.insert(id, call);
        }
    }
}

/// The main part of a call's input.
fn detail(update: &Value) -> Option<String> {
    let input = &update["rawInput"];
    let main = ["command", "pattern", "filePath", "file_path", "path", "url"];
    let main = main.iter().find_map(|key| input[key].as_str()).map(str::to_owned);
    main.or_else(|| input.as_object().filter(|fields| !fields.is_empty()).map(|_| input.to_string()))
}

fn output(update: &Value) -> Option<String> {
    let part = |part: &Value| match text_of(&part["type"]) {
        "content" => Some(block_text(&part["content"])),
        "diff" => Some(format!("changed {}", text_of(&part["path"]))),
        _ => None,
    };
    let parts: Vec<_> = update["content"].as_array().into_iter().flatten().filter_map(part).collect();
    match &update["rawOutput"] {
        _ if !parts.is_empty() => Some(parts.join("\n")),
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

fn block_text(block: &Value) -> String {
    let resource = &block["resource"];
    let text = [&block["text"], &resource["text"], &block["uri"], &resource["uri"]]
        .into_iter()
        .find_map(Value::as_str);
    let kind = || block["type"].as_str().map(|kind| format!("[{}]", text::shorten(kind, 20)));
    text.map(str::to_owned).or_else(kind).unwrap_or_default()
}

fn log_plan(entries: &Value, emit: Emit) {
    let step = |entry: &Value| {
        let mark = match text_of(&entry["status"]) {
            "completed" => 'x',
            "in_progress" => '>',
            _ => ' ',
        };
        format!("[{mark}] {}", text::one_line(text_of(&entry["content"])))
    };
    let steps: Vec<_> = entries.as_array().into_iter().flatten().map(step).collect();
    if !steps.is_empty() {
        emit(StreamEvent::Line(LineKind::Tool, "plan"));
        events::returned(&steps.join("\n"), Outcome::Succeeded, emit);
    }
}
