//! The latest connections of all bees, for the Egress view. They live in memory: the record is each cycle's log.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;

use crate::base::name::Name;
use crate::model::ids::CycleId;
use crate::propolis::proxy::{Outcome, Trace};
use crate::protocol::{PAGE, Passage, PassageState, Verdict};
use crate::supervisor::events::Event;
use crate::supervisor::mailbox::Mailbox;

/// However busy the doors are, watchers hear of them this often at most.
const PACE: Duration = Duration::from_millis(250);

#[derive(Clone, Default)]
pub struct Traffic(Arc<Mutex<Recent>>);

#[derive(Default)]
struct Recent {
    rows: VecDeque<Row>,
    last_id: i64,
    publishing: bool,
    /// Of the rows that are no longer kept.
    dropped: Totals,
}

/// Since the supervisor started. A connection counts once it has ended.
#[derive(Clone, Default)]
pub struct Totals {
    connections: HashMap<&'static str, u64>,
    pub sent: u64,
    pub received: u64,
}

impl Totals {
    pub fn ended(&self, verdict: Verdict) -> u64 {
        self.connections.get(verdict.into()).copied().unwrap_or(0)
    }

    fn add(&mut self, row: &Row) {
        let Passage { verdict, sent, received, .. } = row.passage();
        *self.connections.entry(verdict.into()).or_default() += 1;
        (self.sent, self.received) = (self.sent + sent, self.received + received);
    }
}

struct Row {
    id: i64,
    bee: Name,
    cycle: Option<CycleId>,
    started: Timestamp,
    trace: Arc<Trace>,
}

impl Traffic {
    pub fn add(&self, bee: &Name, cycle: Option<CycleId>, trace: Arc<Trace>, mailbox: &Mailbox) {
        let mut recent = self.0.lock();
        if recent.rows.len() >= PAGE {
            let oldest = recent.rows.iter().position(|row| !row.trace.is_open());
            if let Some(row) = recent.rows.remove(oldest.unwrap_or(0)) {
                recent.dropped.add(&row);
            }
        }
        recent.last_id += 1;
        let row = Row { id: recent.last_id, bee: bee.clone(), cycle, started: Timestamp::now(), trace };
        recent.rows.push_back(row);
        if !std::mem::replace(&mut recent.publishing, true) {
            tokio::spawn(self.clone().publish_while_busy(mailbox.clone()));
        }
    }

    /// Newest first.
    pub fn passages(&self) -> Vec<Passage> {
        self.0.lock().passages()
    }

    pub fn totals(&self) -> Totals {
        let recent = self.0.lock();
        let mut totals = recent.dropped.clone();
        recent.rows.iter().filter(|row| !row.trace.is_open()).for_each(|row| totals.add(row));
        totals
    }

    async fn publish_while_busy(self, mailbox: Mailbox) {
        let mut busy = true;
        while busy {
            tokio::time::sleep(PACE).await;
            let mut recent = self.0.lock();
            busy = recent.rows.iter().any(|row| row.trace.is_open());
            recent.publishing = busy;
            mailbox.send(Event::TrafficChanged);
        }
    }
}

impl Recent {
    fn passages(&self) -> Vec<Passage> {
        self.rows.iter().rev().map(Row::passage).collect()
    }
}

impl Row {
    fn passage(&self) -> Passage {
        // Read first, so that a row which says closed has its last counts.
        let state = if self.trace.is_open() { PassageState::Open } else { PassageState::Closed };
        let (verdict, reason) = match self.trace.outcome() {
            Outcome::Allowed => (Verdict::Allowed, None),
            Outcome::Model => (Verdict::Model, None),
            Outcome::Asked => (Verdict::Asked, None),
            Outcome::Refused(reason) => (Verdict::Refused, Some(reason)),
            Outcome::Failed(reason) => (Verdict::Failed, Some(reason)),
        };
        let ((sent, received), target) = (self.trace.bytes(), self.trace.target.clone());
        let Self { id, cycle, started, .. } = *self;
        Passage { id, state, bee: self.bee.clone(), cycle, target, verdict, reason, sent, received, started }
    }
}
