//! What the event loop shares with those who watch or wait.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::missions::LiveMissions;
use crate::protocol::{Passage, Snapshot, Update};
use crate::supervisor::wire;

#[derive(Clone, Default)]
pub struct Live {
    snapshot: watch::Sender<Option<Arc<Published>>>,
    /// The snapshot lacks a change. It is built again only while somebody watches.
    behind: Arc<AtomicBool>,
    changes: watch::Sender<()>,
    /// Watchers that keep up all need the same message, so it is made only once.
    last_message: Arc<Mutex<Option<Arc<Difference>>>>,
}

#[derive(Clone)]
pub struct Published {
    missions: LiveMissions,
    /// Its own missions are left empty.
    rest: Snapshot,
}

/// Holding its two states keeps their addresses from being used again.
pub struct Difference {
    from: Option<Arc<Published>>,
    to: Arc<Published>,
    mission_changes: bool,
    /// Empty if nothing differs.
    pub line: Vec<u8>,
}

impl Live {
    pub fn fall_behind(&self) {
        self.behind.store(true, Ordering::SeqCst);
    }

    pub fn is_behind(&self) -> bool {
        self.behind.load(Ordering::SeqCst)
    }

    /// A watcher lacks a change.
    pub fn is_awaited(&self) -> bool {
        self.is_behind() && self.snapshot.receiver_count() > 0
    }

    pub fn publish(&self, missions: LiveMissions, rest: Snapshot) {
        self.snapshot.send_replace(Some(Arc::new(Published { missions, rest })));
        self.behind.store(false, Ordering::SeqCst);
    }

    /// Traffic changes often, and the other sections need not be built again for it.
    pub fn replace_passages(&self, passages: impl FnOnce() -> Vec<Passage>) {
        if self.snapshot.receiver_count() == 0 {
            return self.fall_behind();
        }
        let passages = passages();
        self.snapshot.send_if_modified(|live| {
            let stale = live.as_mut().filter(|snapshot| snapshot.rest.passages != passages);
            stale.map(|snapshot| Arc::make_mut(snapshot).rest.passages = passages).is_some()
        });
    }

    pub fn announce_change(&self) {
        self.changes.send_replace(());
    }

    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub(super) fn snapshots(&self) -> watch::Receiver<Option<Arc<Published>>> {
        self.snapshot.subscribe()
    }

    pub(super) fn difference(
        &self,
        from: Option<Arc<Published>>,
        to: Arc<Published>,
        mission_changes: bool,
    ) -> Result<Arc<Difference>> {
        let ends = |from: &Option<Arc<Published>>, to: &Arc<Published>| {
            (from.as_ref().map(Arc::as_ptr), Arc::as_ptr(to))
        };
        let mut last = self.last_message.lock();
        if let Some(message) = last.as_ref().filter(|last| {
            ends(&last.from, &last.to) == ends(&from, &to) && last.mission_changes == mission_changes
        }) {
            return Ok(message.clone());
        }
        let line = match &from {
            None => wire::encode(Ok(Snapshot { missions: to.missions.all(), ..to.rest.clone() }))?,
            Some(from) => {
                let mut update = to.rest.changes_since(&from.rest);
                match to.missions.changes_since(&from.missions) {
                    Some(_) if !mission_changes => update.missions = Some(to.missions.all()),
                    changes => update.mission_changes = changes,
                }
                if update == Update::default() { Vec::new() } else { wire::encode(Ok(update))? }
            }
        };
        Ok(last.insert(Arc::new(Difference { from, to, mission_changes, line })).clone())
    }
}
