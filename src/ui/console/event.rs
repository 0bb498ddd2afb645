//! All that can happen to the console, and all that it can ask for.
//! No connection and no clock is in them.

use std::sync::mpsc::SyncSender;

use jiff::Timestamp;
use serde_json::Value;

use super::comments::Comment;
use super::context::hosts::Reach;
use super::context::log_window::PageRequest;
use super::context::waiting::Item;
use super::handover::Handover;
use super::task::Task;
use crate::protocol::{LogPage, Request, Snapshot, Tail, Update, Welcome};
use crate::ui::kit::{self, Choice, Input};

pub enum Event {
    Input(Input),
    Tick(Timestamp),
    /// The watcher reads no further until the second value is dropped, so updates cannot pile up here.
    Live(Box<Update>, Option<SyncSender<()>>),
    /// With the reason, once a try to connect has given one.
    Lost(Option<String>),
    /// How another host answers, while it is connected.
    Reach(Reach),
    /// The supervisor is back, and may have another role for this user.
    Welcomed(Welcome),
    Answer(Ticket, Result<Value, String>),
    /// How far a task has got. Its answer comes later.
    Progress(Ticket, String),
    Page(PageRequest, Result<LogPage, String>),
    Tails(Vec<Tail>, Result<Vec<LogPage>, String>),
    /// The editor has ended, on the field that has the focus.
    FieldEdited(Result<String, String>),
    /// An effect cannot be had on this host, for this reason.
    Refused(String),
    /// A setting could not be written, for this reason.
    NotSaved(String),
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    /// Sends each request in turn, up to the first refusal, and answers with the last outcome.
    /// Calls are answered in the order in which they were made.
    Call(Ticket, Vec<Request>),
    /// On a thread of its own, so that no call waits behind it.
    Start(Ticket, Task),
    /// Replaces any read that still waits.
    ReadLog(PageRequest),
    /// Replaces any such read that still waits. With no log, it only ends that.
    ReadTails(Vec<Tail>),
    /// Arguments for `sudo opencomb`.
    AsRoot(Vec<String>),
    Lend(Ticket, Handover),
    /// The text that the field holds now.
    EditField(String),
    Suspend,
    Copy(String),
    Notify(String),
    Remember(Choice),
    /// The next host, or the one that has this row of the inbox, which is then opened.
    ShowHost(Option<(usize, Item)>),
    Exit(Exit),
}

/// Ties an answer to the effect that asked for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// The supervisor goes on.
    Leave,
    StopSupervisor,
}

/// What a console starts from, once its host has answered.
pub struct Opening {
    pub welcome: Welcome,
    pub live: Snapshot,
    pub last_look: Option<Timestamp>,
    pub comments: Vec<Comment>,
}

/// An event, with the host that it is for, by its place in the list.
pub enum HostEvent {
    /// A key, or the time.
    Any(Event),
    Of(usize, Event),
    Opened(usize, Box<Opening>),
}

impl kit::Event for HostEvent {
    fn input(input: Input) -> Self {
        Self::Any(Event::Input(input))
    }

    fn tick(now: Timestamp) -> Self {
        Self::Any(Event::Tick(now))
    }

    fn as_input(&self) -> Option<&Input> {
        if let Self::Any(Event::Input(input)) = self { Some(input) } else { None }
    }
}
