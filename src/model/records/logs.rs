//! Logs as a client reads them: by pages, at byte offsets.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::words::words;
use crate::base::name::Name;
use crate::model::ids::{CheckId, CycleId, RunId};

words!(LineKind { Output, Stderr, Tool, Result, Error, Allowed, Refused, Note });

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogId {
    Cycle(CycleId),
    Check(CheckId),
    Gateway(Name),
    /// A bee's last one.
    Summariser(Name),
    /// By the id of the run.
    Swarmlet(RunId),
    /// The latest lines of every cycle, each after its bee's name.
    Merged,
}

/// Which page of a log to read, by byte offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Position {
    From(u64),
    Before(u64),
    /// As `From`, but waits for a line while the log is live.
    Follow(u64),
    /// As `Follow`, but skips to the last page when more than a page is unread.
    Tail(u64),
}

/// A log, and the offset up to which its reader has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tail {
    pub log: LogId,
    pub from: u64,
}

impl Tail {
    /// The most logs that one request follows.
    pub const MOST: usize = 32;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sought {
    /// Whatever its letter case and accents.
    Text(String),
    /// An error, a refusal or a line of standard error.
    Trouble,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogLine {
    pub offset: u64,
    pub time: Timestamp,
    pub kind: LineKind,
    /// Free of control characters, except tabs.
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LogPage {
    pub lines: Vec<LogLine>,
    /// The page covers the bytes from `start` up to `end`, of `size`.
    pub start: u64,
    pub end: u64,
    pub size: u64,
    /// More lines may come.
    pub live: bool,
    /// Why the log is no longer there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub removed: Option<String>,
}

impl LineKind {
    /// Every line has one, so that a bee's own text cannot pass for a verdict or a note.
    pub fn mark(self) -> &'static str {
        match self {
            Self::Output => " ",
            Self::Stderr => "!",
            Self::Tool => "▸",
            Self::Result => "│",
            Self::Error => "✗",
            Self::Allowed => "↗",
            Self::Refused => "⊘",
            Self::Note => "·",
        }
    }
}

impl LogId {
    /// Such as `cycle-214`.
    pub fn file_stem(&self) -> String {
        match self {
            Self::Cycle(id) => format!("cycle-{id}"),
            Self::Check(id) => format!("check-{id}"),
            Self::Summariser(bee) => format!("summariser-{bee}"),
            Self::Swarmlet(run) => format!("swarmlet-{run}"),
            Self::Gateway(cell) => format!("gateway-{cell}"),
            Self::Merged => "merged".to_owned(),
        }
    }
}
