//! Several conversations on one connection, for a client that asks for `multiplex` in its greeting.
//! Each channel carries the lines that a connection of protocol 1 would.

use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

/// How many lines a side may send on a channel before the other says `more`. So a channel that nobody reads
/// holds up no other.
pub const WINDOW: usize = 4;
/// How many lines each `more` adds. A side sends one each time that it has taken this many.
pub const WINDOW_STEP: usize = 2;
/// The most bytes that a frame adds to the line that it carries.
pub const FRAME_OVERHEAD: usize = 64;

#[derive(Debug, Deserialize)]
pub struct Frame<'a> {
    /// The client opens a channel by sending a line with a number above all those before.
    pub channel: u64,
    #[serde(borrow)]
    pub line: Option<&'a RawValue>,
    #[serde(default)]
    pub more: bool,
    #[serde(default)]
    pub close: bool,
}

impl Frame<'_> {
    /// `line` is JSON, and is not parsed again: a watcher's message is encoded once for all watchers.
    pub fn line(channel: u64, line: &[u8]) -> Vec<u8> {
        [format!("{{\"channel\":{channel},\"line\":").as_bytes(), line.trim_ascii_end(), b"}\n"].concat()
    }

    /// Undoes `line` for an object, with no parsing, so that a large answer is read only by whoever asked for it.
    /// Any other frame gives nothing, and must be parsed.
    pub fn find_line(frame: &str) -> Option<(u64, Range<usize>)> {
        let (channel, rest) = frame.strip_prefix("{\"channel\":")?.split_once(',')?;
        let rest = rest.strip_prefix("\"line\":").filter(|rest| rest.ends_with("}}\n"))?;
        Some((channel.parse().ok()?, frame.len() - rest.len()..frame.len() - "}\n".len()))
    }

    pub fn more(channel: u64) -> Vec<u8> {
        format!("{{\"channel\":{channel},\"more\":true}}\n").into_bytes()
    }

    pub fn close(channel: u64) -> Vec<u8> {
        format!("{{\"channel\":{channel},\"close\":true}}\n").into_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_frame_with_a_line_and_nothing_else_is_spared_its_parsing() {
        let find = |frame: &[u8]| {
            let frame = str::from_utf8(frame).unwrap();
            Frame::find_line(frame).map(|(channel, line)| (channel, frame[line].to_owned()))
        };
        let line = r#"{"ok":{"a":"é,}"}}"#;
        assert_eq!(find(&Frame::line(12, line.as_bytes())), Some((12, line.to_owned())));
        assert_eq!(find(&Frame::more(1)), None);
        assert_eq!(find(&Frame::close(1)), None);
        assert_eq!(find(b"{\"channel\":1,\"line\":{},\"close\":true}\n"), None);
        assert_eq!(find(b"{\"error\":{}}\n"), None);
    }
}
