//! What the agent CLIs' streams share: one JSON event a line.
//! A line that is no event is logged as it is, never dropped.

use serde_json::Value;

use super::reader::{Conclusion, Reader, StreamEvent};
use crate::base::{json, text};
use crate::model::records::LineKind;

const LONGEST_EVENT: usize = 4 << 20;
const RESULT_LINES: usize = 20;
const RESULT_CHARACTERS: usize = 2000;
const LONGEST_FAILURE: usize = 300;

pub(super) type Emit<'a> = &'a mut dyn FnMut(StreamEvent);

/// One CLI's events.
pub(super) trait EventParser: Send {
    fn event(&mut self, event: &Value, emit: Emit);
    fn read_error(&mut self, _line: &str) {}
    fn conclude(&mut self, exit_code: i32) -> Conclusion;
}

pub(super) struct Events<V> {
    parser: V,
    skipping: bool,
}

pub(super) fn reader(parser: impl EventParser + 'static) -> Box<dyn Reader> {
    Box::new(Events { parser, skipping: false })
}

impl<V: EventParser> Reader for Events<V> {
    fn longest_line(&self) -> usize {
        LONGEST_EVENT
    }

    fn read(&mut self, line: &str, whole: bool, emit: Emit) {
        if !whole && !self.skipping {
            emit(StreamEvent::Line(LineKind::Note, "an event of over 4 MiB is not shown"));
        }
        self.skipping = !whole;
        match whole.then(|| json::read(line)) {
            Some(Ok(event @ Value::Object(_))) => self.parser.event(&event, emit),
            Some(_) => emit(StreamEvent::Line(LineKind::Output, line)),
            None => {}
        }
    }

    fn read_error(&mut self, line: &str) {
        self.parser.read_error(line);
    }

    fn conclude(&mut self, exit_code: i32) -> Conclusion {
        self.parser.conclude(exit_code)
    }
}

impl Conclusion {
    pub(super) fn reporting(report: &str, longest: usize) -> Self {
        let report = report.trim();
        Self {
            report: text::shorten_middle(report, longest),
            shortened: report.chars().count() > longest,
            ..Self::default()
        }
    }

    pub(super) fn failed(cause: &str) -> Self {
        Self { failure: Some(text::shorten(cause, LONGEST_FAILURE)), ..Self::default() }
    }

    pub(super) fn silent(cli: &str, exit_code: i32) -> Self {
        Self::failed(&format!("{cli} exited with code {exit_code} and gave no result"))
    }
}

pub(super) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// `about` names the CLI, and what else it has said of itself.
pub(super) fn started(about: &str, session: &Value, emit: Emit) {
    let session = text_of(session);
    // It goes on the next command line, so it must be nothing but a UUID.
    let hex_group = |group: &str| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_hexdigit());
    if session.len() == 36 && session.split('-').all(hex_group) {
        emit(StreamEvent::Session(session));
    }
    emit(StreamEvent::Line(LineKind::Note, &format!("{about} · session {session}")));
}

pub(super) fn called(tool: &str, arguments: &Value, emit: Emit) {
    let main = ["command", "file_path", "pattern", "url", "description"]
        .iter()
        .find_map(|key| arguments[key].as_str());
    let detail = main.map_or_else(|| text::shorten(&arguments.to_string(), RESULT_CHARACTERS), str::to_owned);
    emit(StreamEvent::Line(LineKind::Tool, &format!("{tool}  {detail}")));
}

/// `content` is text, or a list of parts with text.
pub(super) fn returned(content: &Value, failed: bool, emit: Emit) {
    let content = match content {
        Value::Array(parts) => parts.iter().map(|part| text_of(&part["text"])).collect::<Vec<_>>().join("\n"),
        content => text_of(content).to_owned(),
    };
    let mut shown =
        text::shorten(&content.lines().take(RESULT_LINES).collect::<Vec<_>>().join("\n"), RESULT_CHARACTERS);
    if let more @ 1.. = content.lines().count().saturating_sub(shown.lines().count()) {
        shown += &format!("\n… {} more", text::count(more as u64, "line"));
    }
    emit(StreamEvent::Line(if failed { LineKind::Error } else { LineKind::Result }, &shown));
}

/// All that comes of `events` but their steps, and the conclusion after an exit with code 1.
#[cfg(test)]
pub(super) fn check(parser: impl EventParser + 'static, events: &[Value]) -> (Vec<String>, Conclusion) {
    let mut reader = reader(parser);
    let mut emitted = Vec::new();
    for event in events {
        reader.read(&event.to_string(), true, &mut |item| match item {
            StreamEvent::Called { .. } | StreamEvent::Returned { .. } => {}
            item => emitted.push(format!("{item:?}")),
        });
    }
    (emitted, reader.conclude(1))
}
