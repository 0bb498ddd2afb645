//! The latest connections of all bees, for the Egress view. They live in memory: the record is each cycle's log.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;

use super::core::{Core, Handle};
use crate::base::name::Name;
use crate::model::ids::CycleId;
use crate::propolis::proxy::{Outcome, Trace};
use crate::protocol::{PAGE, Passage, PassageState, Verdict};

/// However busy the doors are, watchers hear of them this often at most.
const PACE: Duration = Duration::from_millis(250);

#[derive(Clone, Default)]
pub struct Traffic(Arc<Mutex<Board>>);

#[derive(Default)]
struct Board {
    rows: VecDeque<Row>,
    last_id: i64,
    publishing: bool,
}

struct Row {
    id: i64,
    bee: Name,
    cycle: Option<CycleId>,
    started: Timestamp,
    trace: Arc<Trace>,
}

impl Traffic {
    pub fn add(&self, bee: &Name, cycle: Option<CycleId>, trace: Arc<Trace>, core: &Handle) {
        let mut board = self.board();
        if board.rows.len() >= PAGE {
            let oldest = board.rows.iter().position(|row| !row.trace.is_open());
            board.rows.remove(oldest.unwrap_or(0));
        }
        board.last_id += 1;
        let row = Row { id: board.last_id, bee: bee.clone(), cycle, started: Timestamp::now(), trace };
        board.rows.push_back(row);
        if !std::mem::replace(&mut board.publishing, true) {
            tokio::spawn(publish_while_busy(core.clone()));
        }
    }

    /// Newest first.
    pub fn passages(&self) -> Vec<Passage> {
        self.board().passages()
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Board {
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

async fn publish_while_busy(core: Handle) {
    loop {
        tokio::time::sleep(PACE).await;
        if !core.read(|core| Ok(core.publish_traffic())).await.unwrap_or(false) {
            return;
        }
    }
}

impl Core {
    /// Replaces that one section of the live state, and says whether it may still change.
    fn publish_traffic(&self) -> bool {
        let mut board = self.egress.traffic.board();
        let passages = board.passages();
        let busy = passages.iter().any(|passage| passage.state == PassageState::Open);
        board.publishing = busy;
        drop(board);
        self.handle.live.send_if_modified(|live| {
            let stale = live.as_mut().filter(|snapshot| snapshot.passages != passages);
            stale.map(|snapshot| Arc::make_mut(snapshot).passages = passages).is_some()
        });
        busy
    }
}
