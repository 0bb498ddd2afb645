//! A full disk: new work stops, an alert says so, and what could not be written is owed until there is room.
//! It stops no cycle. One whose log has used up its share of the room stops by itself.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::core::{Core, Handle};
use crate::base::text;
use crate::model::alert_subject::AlertSubject;
use crate::ruche::{self, RESERVE};

const PERIOD: Duration = Duration::from_secs(1);
const SUBJECT: &str = "disk";
const NEXT_STEP: &str =
    "Make room on that disk; the logs of ended cycles can be deleted from its logs/. Work resumes by itself.";
pub const NO_ROOM: &str = "the ruche's disk is full; make room on it, then try again";

/// A change that commits all or nothing, and so can be tried again.
type Debt = Box<dyn FnMut(&mut Core) -> Result<()> + Send>;

#[derive(Default)]
pub struct Room {
    pub full: bool,
    /// A write failed for lack of room, which a quota can cause on a disk that has plenty.
    pub refused: bool,
    /// The reserve is in place, and no alert about the disk is left open.
    settled: bool,
    owed: VecDeque<Debt>,
}

impl Handle {
    /// As `tell`, for a change that must not be lost to a full disk.
    pub fn insist(&self, change: impl FnMut(&mut Core) -> Result<()> + Send + 'static) {
        self.tell(|core| core.insist(change));
    }
}

/// Nothing tells a process that its disk has filled, or been emptied.
pub async fn watch(core: Handle) {
    loop {
        tokio::time::sleep(PERIOD).await;
        let look = |core: &mut Core| {
            core.tend_logs();
            if core.look_at_disk() {
                core.handle.tell(|_| Ok(()));
            }
            Ok(())
        };
        let _ = core.read(look).await;
    }
}

impl Core {
    pub fn insist(&mut self, mut change: impl FnMut(&mut Self) -> Result<()> + Send + 'static) -> Result<()> {
        match change(self) {
            Err(error) if ruche::lacks_room(&error) => {
                self.ruche.abandon();
                self.room.owed.push_back(Box::new(change));
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// For what would bring new work or new data.
    pub fn require_room(&self) -> Result<()> {
        ensure!(!self.room.full && !self.has_less_than(0), NO_ROOM);
        Ok(())
    }

    /// Before anything is launched.
    pub fn mind_disk(&mut self) {
        let short = self.room.refused || !self.room.owed.is_empty();
        if self.room.full || !(short || self.has_less_than(0)) {
            return;
        }
        (self.room.full, self.room.settled) = (true, false);
        let layout = &self.ruche.layout;
        let message = format!(
            "The disk of {} is full or refuses writes: {} MiB are free, and disk.floor_mib is {}. No new work starts.",
            layout.root.display(),
            text::grouped(layout.free().unwrap_or(0) >> 20),
            text::grouped(self.ruche.config.disk.floor_mib.get() as u64),
        );
        // Or a flood would take the reserve, which is for landings.
        self.ration_logs(layout.free().unwrap_or(0) / 2 + RESERVE / 4);
        layout.give_up_reserve();
        self.ruche.raise_anyhow(SUBJECT, &message, NEXT_STEP);
        let _ = self.pay_debts();
    }

    /// Says whether watchers have something new to see.
    fn look_at_disk(&mut self) -> bool {
        let state = |core: &Self| (core.room.full, core.room.owed.len(), core.ruche.has_unsaved());
        let before = state(self);
        self.mind_disk();
        let settled = match self.pay_debts().and_then(|()| self.settle_disk()) {
            Err(error) if ruche::lacks_room(&error) => {
                self.room.refused = true;
                false
            }
            outcome => outcome.inspect_err(|error| tracing::error!("{error:#}")).unwrap_or(false),
        };
        settled || state(self) != before
    }

    /// In the order in which they came.
    pub fn pay_debts(&mut self) -> Result<()> {
        while let Some(mut debt) = self.room.owed.pop_front() {
            match debt(self) {
                Err(error) if ruche::lacks_room(&error) => {
                    self.ruche.abandon();
                    self.room.owed.push_front(debt);
                    return Err(error);
                }
                Err(error) => tracing::error!("{error:#}"),
                Ok(()) => {}
            }
        }
        if self.ruche.has_unsaved() { self.ruche.save_unsaved() } else { Ok(()) }
    }

    /// Resumes, once the reserve fits above the floor with as much to spare. Says whether it closed an alert.
    fn settle_disk(&mut self) -> Result<bool> {
        if self.room.settled || self.has_less_than(2 * RESERVE) {
            return Ok(false);
        }
        self.ruche.layout.keep_reserve()?;
        (self.room.full, self.room.refused, self.room.settled) = (false, false, true);
        self.ration_logs(u64::MAX);
        self.ruche.export_signers()?;
        // So that the next time is a new alert, which pages again.
        let mut open = self.ruche.open_alerts()?;
        open.retain(|alert| alert.subject == AlertSubject::Disk);
        open.iter()
            .try_for_each(|alert| self.ruche.acknowledge(alert.id, "ruche", "There is room again."))?;
        Ok(!open.is_empty())
    }

    fn ration_logs(&self, in_all: u64) {
        self.flights.values().for_each(|flight| flight.desk.log.ration(in_all / self.flights.len() as u64));
    }

    fn has_less_than(&self, above_the_floor: u64) -> bool {
        let floor = (self.ruche.config.disk.floor_mib.get() as u64) << 20;
        self.ruche.layout.free().is_ok_and(|free| free < floor + above_the_floor)
    }
}
