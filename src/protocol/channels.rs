//! Several conversations on one connection, for a client that asks for `multiplex` in its greeting.
//! Each channel carries the lines that a connection of protocol 1 would.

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

    pub fn more(channel: u64) -> Vec<u8> {
        format!("{{\"channel\":{channel},\"more\":true}}\n").into_bytes()
    }

    pub fn close(channel: u64) -> Vec<u8> {
        format!("{{\"channel\":{channel},\"close\":true}}\n").into_bytes()
    }
}
