//! The supervisor's parts, side by side. Only the event loop and the requests see them together: every other
//! function takes the parts that it needs.

use jiff::Timestamp;

use super::cells::Cells;
use super::confinement::Confiner;
use super::cycle::{Compactions, Flights};
use super::delivery::Stages;
use super::egress::Egress;
use super::live::{Live, LiveMissions};
use super::mailbox::Mailbox;
use super::metrics::Listener;
use super::pending::Pending;
use super::people::People;
use super::projects::SyncTimer;
use super::schedule::Scheduler;
use super::swarmlets::Runs;
use super::upkeep::{ClockWatch, DiskSpace, Pager, Retention, Soundness};
use super::workflows::CellReleases;
use crate::ruche::Ruche;

pub struct State {
    pub ruche: Ruche,
    pub pending: Pending,
    pub mailbox: Mailbox,
    pub live: Live,
    pub live_missions: LiveMissions,
    pub people: People,
    pub confiner: Confiner,
    pub egress: Egress,
    pub scheduler: Scheduler,
    pub flights: Flights,
    pub compactions: Compactions,
    pub stages: Stages,
    pub sync_timer: SyncTimer,
    pub runs: Runs,
    pub cells: Cells,
    pub cell_releases: CellReleases,
    pub pager: Pager,
    pub disk: DiskSpace,
    pub retention: Retention,
    pub clock: ClockWatch,
    pub soundness: Soundness,
    pub metrics: Listener,
    pub started: Timestamp,
    pub stopping: bool,
}

impl State {
    pub fn new(ruche: Ruche, confiner: Confiner, mailbox: Mailbox) -> Self {
        Self {
            pending: Pending::default(),
            live: Live::default(),
            live_missions: LiveMissions::default(),
            people: People::new(),
            egress: Egress::new(mailbox.clone()),
            scheduler: Scheduler::default(),
            flights: Flights::new(&ruche.layout),
            compactions: Compactions::default(),
            stages: Stages::default(),
            sync_timer: SyncTimer::default(),
            runs: Runs::default(),
            cells: Cells::default(),
            cell_releases: CellReleases::default(),
            pager: Pager::default(),
            disk: DiskSpace::default(),
            retention: Retention::default(),
            clock: ClockWatch::default(),
            soundness: Soundness::new(&ruche.layout, mailbox.clone()),
            metrics: Listener::default(),
            started: ruche.db.now(),
            stopping: false,
            ruche,
            confiner,
            mailbox,
        }
    }
}
