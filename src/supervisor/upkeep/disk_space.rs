//! A full disk: new work stops, and an alert says so, until there is room.
//! It stops no cycle. One whose log has used up its share of the room stops by itself.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::base::name::Name;
use crate::base::{disk, text};
use crate::model::alert_subject::AlertSubject;
use crate::ruche::{RESERVE, Ruche, lacks_room};
use crate::supervisor::mailbox::NO_ROOM;

const NEXT_STEP: &str =
    "Make room on that disk; the logs of ended cycles can be deleted from its logs/. Work resumes by itself.";

/// For the bee that holds the most. The event loop waits for it, once each time that the disk fills.
const SEARCH: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct DiskSpace {
    full: bool,
    /// A write failed for lack of room, which a quota can cause on a disk that has plenty.
    refused: bool,
    /// The reserve is in place, and no alert about the disk is left open.
    settled: bool,
}

impl DiskSpace {
    pub fn is_full(&self) -> bool {
        self.full
    }

    pub fn note_refusal(&mut self) {
        self.refused = true;
    }

    /// Traces a failure that nobody waits to hear of, and notes whether the disk caused it.
    pub fn note_failure(&mut self, error: &anyhow::Error) {
        self.refused |= lacks_room(error);
        tracing::error!("{error:#}");
    }

    /// For what would bring new work or new data.
    pub fn require_room(&self, ruche: &Ruche) -> Result<()> {
        ensure!(!self.full && !has_less_than(ruche, 0), NO_ROOM);
        Ok(())
    }

    /// Nothing tells a process that its disk has filled. `ration_logs` gets the bytes that logs may still take.
    pub fn check(&mut self, ruche: &Ruche, ration_logs: impl FnOnce(u64)) {
        if self.full || !(self.refused || has_less_than(ruche, 0)) {
            return;
        }
        self.full = true;
        self.settled = false;
        let free = ruche.layout.free().unwrap_or(0);
        let mut message = format!(
            "The disk of {} is full or refuses writes: {} MiB are free, and disk.floor_mib is {}. No new work starts.",
            ruche.layout.root.display(),
            text::grouped(free >> 20),
            text::grouped(ruche.config.disk.floor_mib.get() as u64),
        );
        // Or a flood would take the reserve, which is for the ends of cycles.
        ration_logs(free / 2 + RESERVE / 4);
        ruche.layout.give_up_reserve();
        if let Some((bee, mib)) = largest_bee(ruche) {
            message += &format!(
                " The bee {bee} holds the most, {} MiB; `opencomb enclos run {bee} -- rm FILE` removes a file of its own.",
                text::grouped(mib)
            );
        }
        ruche.alerts().raise_even_unsaved(&AlertSubject::Disk, &message, NEXT_STEP);
    }

    /// Resumes, once the reserve fits above the floor with as much to spare. Says whether it closed an alert.
    pub fn resume(&mut self, ruche: &Ruche, ration_logs: impl FnOnce(u64)) -> Result<bool> {
        if self.settled || ruche.alerts().has_unsaved() || has_less_than(ruche, 2 * RESERVE) {
            return Ok(false);
        }
        ruche.layout.keep_reserve()?;
        ruche.signers().export()?;
        let was_alerted = ruche.alerts().resolve(&AlertSubject::Disk, |_| true, "There is room again.")?;
        *self = Self { full: false, refused: false, settled: true };
        ration_logs(u64::MAX);
        Ok(was_alerted)
    }
}

/// With its MiB. Each bee gets a share of `SEARCH`, so one with very many files may be larger than it seems.
fn largest_bee(ruche: &Ruche) -> Option<(Name, u64)> {
    let bees = ruche.bees().list().ok()?;
    let share = SEARCH / bees.len().max(1) as u32;
    let sizes = bees.into_iter().map(|bee| {
        let folders = ruche.layout.bees_folders(&bee.name, bee.last_cycle.map(|cycle| cycle.mission));
        (bee.name, disk::usage(&folders, Some(Instant::now() + share)) >> 20)
    });
    sizes.max_by_key(|(_, mib)| *mib).filter(|(_, mib)| *mib > 0)
}

fn has_less_than(ruche: &Ruche, above_the_floor: u64) -> bool {
    let floor = (ruche.config.disk.floor_mib.get() as u64) << 20;
    ruche.layout.free().is_ok_and(|free| free < floor + above_the_floor)
}
