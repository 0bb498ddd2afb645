//! All that can happen to the console, and all that it can ask for.

use std::sync::mpsc::SyncSender;

use jiff::Timestamp;
use serde_json::Value;

use crate::handover::Proposal;
use crate::name::Name;
use crate::protocol::{LogId, LogPage, Position, Request, Update};
use crate::screen::Input;

pub enum Event {
    Input(Input),
    Tick(Timestamp),
    /// The watcher reads no further until the second value is dropped, so updates cannot pile up here.
    Live(Box<Update>, Option<SyncSender<()>>),
    Lost,
    Answer(Purpose, Result<Value, String>),
    Page(LogAsk, Result<LogPage, String>),
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    /// Sends each request in turn, up to the first refusal, and answers with the last outcome.
    Call(Vec<Request>, Purpose),
    Handover(Handover, Purpose),
    /// A request that may take long, and whose outcome shows in the live state.
    Start(Box<Request>),
    /// Replaces any read that still waits.
    ReadLog(LogAsk),
    /// Arguments for `sudo opencomb`.
    AsRoot(Vec<String>),
    Exit(Exit),
}

/// Work on the operatrice's own files, beside the supervisor's.
#[derive(Debug, PartialEq)]
pub enum Handover {
    Propose(Proposal),
    Diff(i64),
    Take { mission: i64, tip: String },
}

/// Why a call was made, and so what to do with its answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    /// Show this notice.
    Say(String),
    /// Close the form that was sent, and show this notice.
    Submit(String),
    /// As `Submit`, then open the new mission's review.
    Propose,
    Approve(i64),
    Horizon(Name),
    Mission(i64),
    Diff(i64),
    /// Show the answer itself, as a notice.
    Quote,
    /// Close the form that was sent, and show what was found.
    Search,
    Ledger,
    Journal,
    /// Show only a refusal.
    Quiet,
    /// As `Submit`, and close the question under the form.
    Answer(i64),
    OlderMissions,
    OlderCycles,
    OlderAlerts,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LogAsk {
    pub log: LogId,
    pub at: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// The supervisor goes on.
    Leave,
    StopSupervisor,
}
