//! The calls and tasks that await an answer, each under its ticket.
//! It never acts on an answer.

use std::collections::HashMap;

use super::event::{Effect, Ticket};
use super::job::{Job, Then, Work};
use super::pane::PaneId;
use crate::model::ids::MissionId;
use crate::protocol::Request;

#[derive(Default)]
pub struct Pending {
    last_ticket: u64,
    askers: HashMap<Ticket, Asker>,
}

pub enum Asker {
    Query(Request),
    Tab(PaneId, Request),
    Job(Location, Then),
    /// The open picker, if it still waits for this ticket.
    Picker,
}

/// Where the user was when a job began.
#[derive(Clone, Copy, PartialEq)]
pub struct Location {
    pub tab: PaneId,
    /// The serial number of the open page.
    pub page: Option<u64>,
    pub mission: Option<MissionId>,
}

impl Pending {
    pub fn query(&mut self, request: Request) -> Effect {
        Effect::Call(self.add(Asker::Query(request.clone())), vec![request])
    }

    pub fn for_tab(&mut self, tab: PaneId, request: Request) -> Effect {
        Effect::Call(self.add(Asker::Tab(tab, request.clone())), vec![request])
    }

    pub fn job(&mut self, Job { work, then }: Job, from: Location) -> Effect {
        match work {
            Work::Requests(requests) => Effect::Call(self.add(Asker::Job(from, then)), requests),
            Work::Task(task) => Effect::Start(self.add(Asker::Job(from, then)), task),
            Work::AsRoot(args) => Effect::AsRoot(args),
            Work::Lend(handover) => Effect::Lend(self.add(Asker::Job(from, then)), handover),
        }
    }

    pub fn for_picker(&mut self) -> Ticket {
        self.add(Asker::Picker)
    }

    pub fn take(&mut self, ticket: Ticket) -> Option<Asker> {
        self.askers.remove(&ticket)
    }

    fn add(&mut self, asker: Asker) -> Ticket {
        self.last_ticket += 1;
        let ticket = Ticket(self.last_ticket);
        self.askers.insert(ticket, asker);
        ticket
    }
}
