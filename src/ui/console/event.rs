//! All that can happen to the console, and all that it can ask for.

use std::sync::mpsc::SyncSender;

use jiff::Timestamp;
use serde_json::Value;

use super::pane::Pane;
use crate::base::name::Name;
use crate::client::mission_transfer::Proposal;
use crate::model::ids::MissionId;
use crate::protocol::{LogId, LogPage, Position, Request, Sought, Update, Welcome};
use crate::ui::kit::{self, Choice, Input};

pub enum Event {
    Input(Input),
    Tick(Timestamp),
    /// The watcher reads no further until the second value is dropped, so updates cannot pile up here.
    Live(Box<Update>, Option<SyncSender<()>>),
    Lost,
    /// A setting could not be written, for this reason.
    NotSaved(String),
    /// The supervisor is back, and may have another role for this user.
    Welcomed(Welcome),
    Answer(Purpose, Result<Value, String>),
    Page(LogAsk, Result<LogPage, String>),
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    /// Sends each request in turn, up to the first refusal, and answers with the last outcome.
    Call(Vec<Request>, Purpose),
    /// On a thread of its own, so that no call waits behind it.
    Errand(Errand, Purpose),
    /// Replaces any read that still waits.
    ReadLog(LogAsk),
    /// Arguments for `sudo opencomb`.
    AsRoot(Vec<String>),
    Copy(String),
    Notify(String),
    Remember(Choice),
    Exit(Exit),
}

/// Work that may take long.
#[derive(Debug, PartialEq)]
pub enum Errand {
    Request(Box<Request>),
    Propose(Proposal),
    Diff(MissionId),
    Take {
        mission: MissionId,
        tip: String,
    },
    Save(LogId),
    /// Goes round at an end. The answer is the offset, and whether it did.
    Find {
        log: LogId,
        sought: Sought,
        from: u64,
        backwards: bool,
    },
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
    /// As `Submit`, and close that page too if it shows what has this id, which waits no more.
    Settle(Pane, i64, String),
    Horizon(Name),
    Mission(MissionId),
    Diff(MissionId),
    /// Show the answer itself, as a notice.
    Quote,
    /// Close the form that was sent, and show what was found.
    Search,
    Found(LogId, Sought),
    Saved,
    Ledger,
    Activity,
    Journal,
    /// Show only a refusal.
    Quiet,
    /// A page of that tab's history.
    Older(Pane),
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

impl kit::Event for Event {
    fn input(input: Input) -> Self {
        Self::Input(input)
    }

    fn tick(now: Timestamp) -> Self {
        Self::Tick(now)
    }

    fn as_input(&self) -> Option<&Input> {
        if let Self::Input(input) = self { Some(input) } else { None }
    }
}
