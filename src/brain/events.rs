//! What the agent CLIs' streams share: one JSON event a line.
//! A line that is no event is logged as it is, never dropped.

use serde_json::Value;

use super::reader::{Conclusion, Reader, StreamEvent};
use crate::base::{json, text};
use crate::model::records::LineKind;

const LONGEST_EVENT: usize = 4 << 20;
const LONGEST_ARGUMENTS: usize = 2000;
/// What the log keeps of a long result. A command's verdict is at its end.
const HEAD_LINES: usize = 8;
const TAIL_LINES: usize = 12;
const RESULT_CHARACTERS: usize = 4200;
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
    let detail = main.map_or_else(|| text::shorten(&arguments.to_string(), LONGEST_ARGUMENTS), str::to_owned);
    emit(StreamEvent::Line(LineKind::Tool, &format!("{tool}  {detail}")));
}

/// How a tool call ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Succeeded,
    Failed,
    /// With a code that is not 0.
    Exited(i64),
}

impl Outcome {
    pub(super) fn of(failed: bool, exit_code: Option<i64>) -> Self {
        match exit_code {
            Some(code) if code != 0 => Self::Exited(code),
            _ if failed => Self::Failed,
            _ => Self::Succeeded,
        }
    }
}

/// `content` is text, or a list of parts with text.
pub(super) fn content_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().map(|part| text_of(&part["text"])).collect::<Vec<_>>().join("\n"),
        content => text_of(content).to_owned(),
    }
}

/// The output of a call that failed is a result like any other. One line after it is the error.
pub(super) fn returned(output: &str, outcome: Outcome, emit: Emit) {
    let shown = excerpt(output);
    let error = match outcome {
        Outcome::Succeeded => return emit(StreamEvent::Line(LineKind::Result, &shown)),
        Outcome::Failed if shown.lines().count() == 1 => {
            return emit(StreamEvent::Line(LineKind::Error, &shown));
        }
        Outcome::Failed => "the call failed".to_owned(),
        Outcome::Exited(code) => format!("exit code {code}"),
    };
    if !shown.is_empty() {
        emit(StreamEvent::Line(LineKind::Result, &shown));
    }
    emit(StreamEvent::Line(LineKind::Error, &error));
}

/// The head and the tail of a long text. An excerpt is its own excerpt.
pub(super) fn excerpt(output: &str) -> String {
    let mut lines: Vec<_> = output.trim_end().trim_start_matches(['\r', '\n']).lines().collect();
    let gap;
    if let left_out @ 2.. = lines.len().saturating_sub(HEAD_LINES + TAIL_LINES) {
        gap = format!("… {} left out", text::count(left_out as u64, "line"));
        lines.splice(HEAD_LINES..HEAD_LINES + left_out, [&*gap]);
    }
    if lines.iter().map(|line| line.chars().count()).sum::<usize>() <= RESULT_CHARACTERS {
        return lines.join("\n");
    }
    let share = RESULT_CHARACTERS / lines.len();
    lines.iter().map(|line| text::shorten_middle(line, share)).collect::<Vec<_>>().join("\n")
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

#[cfg(test)]
mod tests {
    use super::*;

    fn logged(output: &str, outcome: Outcome) -> Vec<String> {
        let mut lines = Vec::new();
        returned(output, outcome, &mut |event| {
            if let StreamEvent::Line(kind, text) = event {
                lines.extend(text.lines().map(|line| format!("{} {line}", kind.mark())));
            }
        });
        lines
    }

    #[test]
    fn a_long_result_keeps_its_head_and_its_tail_and_only_its_exit_is_an_error() {
        let output: String = (1..=60).map(|number| format!("{number}\r\n")).collect();
        let lines = logged(&(output + "3 failed\n\n"), Outcome::Exited(1));
        assert_eq!(lines[..1], ["│ 1"]);
        assert_eq!(lines[7..10], ["│ 8", "│ … 41 lines left out", "│ 50"]);
        assert_eq!(lines[19..], ["│ 60", "│ 3 failed", "✗ exit code 1"]);
    }

    #[test]
    fn long_lines_keep_both_ends_and_never_crowd_out_the_verdict() {
        for count in [0, 1, 20, 21, 500] {
            let output = format!(
                "{}so {} 3 failed",
                format!("{}\n", "é".repeat(9000)).repeat(count),
                "x".repeat(9000)
            );
            let kept = excerpt(&output);
            assert!(kept.ends_with("x 3 failed") && kept.contains("so x"), "{kept}");
            assert!(kept.replace('\n', "").chars().count() <= RESULT_CHARACTERS);
            assert_eq!(excerpt(&kept), kept);
        }
    }

    #[test]
    fn a_failure_always_has_one_line_of_error() {
        assert_eq!(logged("no such file\n", Outcome::Failed), ["✗ no such file"]);
        assert_eq!(logged("", Outcome::Failed), ["✗ the call failed"]);
        assert_eq!(logged("a\nb", Outcome::Failed), ["│ a", "│ b", "✗ the call failed"]);
        assert_eq!(logged("", Outcome::of(false, Some(2))), ["✗ exit code 2"]);
    }
}
