//! The one thread that owns the ruche. Everything else sends it jobs, so no two changes ever interleave.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jiff::Timestamp;
use tokio::sync::{oneshot, watch};

use super::access::People;
use super::cells::Cells;
use super::desk::Desk;
use super::egress::Egress;
use super::halt::Halt;
use super::launch::InFlight;
use super::pager::Pager;
use super::retention::Retention;
use super::room::{NO_ROOM, Room};
use super::run_folder::RunFolder;
use super::swarmlets::Running;
use super::watchers::LastMessage;
use super::workflows::Sightings;
use crate::base::name::Name;
use crate::model::ids::{CycleId, RunId};
use crate::propolis::enclos::Proofs;
use crate::propolis::proxy::Proxy;
use crate::protocol::{CycleState, LogId, Snapshot};
use crate::ruche::merged_log::MergedLog;
use crate::ruche::{self, Ruche};

/// How often to look at what changes without a request: the date, and the host's records.
const TICK: Duration = Duration::from_secs(15);

struct Job {
    work: Box<dyn FnOnce(&mut Core) + Send>,
    changes: bool,
}

pub struct Core {
    pub ruche: Ruche,
    pub proxy: Proxy,
    pub folder: RunFolder,
    pub opencomb: PathBuf,
    pub started: Timestamp,
    pub flights: HashMap<CycleId, InFlight>,
    /// The summarisers that are running.
    pub folds: HashMap<Name, Arc<Desk>>,
    /// The bees whose Vif has changed since it was last looked at.
    pub may_overflow: HashSet<Name>,
    /// The Swarmlets that are running, by the id of the run.
    pub runs: HashMap<RunId, Running>,
    pub merged_log: Arc<MergedLog>,
    pub pager: Pager,
    pub egress: Egress,
    pub proofs: Proofs,
    pub cells: Cells,
    pub sightings: Sightings,
    pub room: Room,
    pub retention: Retention,
    pub stopping: bool,
    pub handle: Handle,
    jobs: mpsc::Receiver<Job>,
}

#[derive(Clone)]
pub struct Handle {
    jobs: mpsc::Sender<Job>,
    /// Holds only the latest state, so a slow watcher skips ahead and costs nothing.
    pub live: watch::Sender<Option<Arc<Snapshot>>>,
    /// A change is answered before it is published, and `live` lacks it in between.
    pub live_is_behind: Arc<AtomicBool>,
    pub last_message: LastMessage,
    pub people: watch::Sender<People>,
}

impl Core {
    pub fn new(ruche: Ruche, proxy: Proxy, folder: RunFolder) -> Result<(Self, Handle)> {
        let (sender, jobs) = mpsc::channel();
        let handle = Handle {
            jobs: sender,
            live: watch::Sender::default(),
            live_is_behind: Arc::default(),
            last_message: LastMessage::default(),
            people: watch::Sender::default(),
        };
        let mut core = Self {
            merged_log: Arc::new(MergedLog::new(ruche.layout.log(&LogId::Merged))),
            ruche,
            proxy,
            folder,
            opencomb: std::env::current_exe()?.canonicalize()?,
            started: ruche::now(),
            flights: HashMap::new(),
            folds: HashMap::new(),
            may_overflow: HashSet::new(),
            runs: HashMap::new(),
            pager: Pager::default(),
            egress: Egress::default(),
            proofs: Proofs::default(),
            cells: Cells::default(),
            sightings: Sightings::default(),
            room: Room::default(),
            retention: Retention::default(),
            stopping: false,
            handle: handle.clone(),
            jobs,
        };
        core.insist(Self::recover)?;
        core.insist(|core| core.recover_releases())?;
        core.insist(Self::read_host)?;
        core.mind_disk();
        Ok((core, handle))
    }

    pub fn run(mut self) {
        let (mut changed, mut ticked) = (true, Instant::now());
        let mut next_due: Option<Timestamp> = None;
        // The first pass checks every bee's Horizon, and a console need not wait for that, or for the sweep.
        self.attempt(Self::publish);
        self.attempt(|core| core.ruche.sweep_drafts());
        while !(self.stopping && self.flights.is_empty() && self.folds.is_empty()) {
            if ticked.elapsed() >= TICK {
                self.attempt(Self::read_host);
                (changed, ticked) = (true, Instant::now());
            }
            if std::mem::take(&mut changed) | next_due.take_if(|due| *due <= Timestamp::now()).is_some() {
                self.mind_disk();
                self.attempt(|core| core.launch_what_is_due().map(|due| next_due = due));
                self.attempt(|core| {
                    core.run_swarmlets_that_are_due().map(|due| next_due = sooner(next_due, due))
                });
                self.attempt(Self::page);
                next_due = sooner(next_due, self.beat());
                self.attempt(Self::publish);
            }
            // A burst of jobs is published once.
            let until_due = next_due
                .map_or(TICK, |due| Timestamp::now().duration_until(due).try_into().unwrap_or_default());
            let first = self.jobs.recv_timeout(TICK.saturating_sub(ticked.elapsed()).min(until_due)).ok();
            for job in first.into_iter().chain(self.jobs.try_iter().take(64)).collect::<Vec<_>>() {
                changed |= job.changes;
                self.handle.live_is_behind.fetch_or(job.changes, Ordering::SeqCst);
                self.attempt(|core| {
                    (job.work)(core);
                    Ok(())
                });
            }
        }
        self.attempt(Self::pay_debts);
    }

    pub fn stop(&mut self) -> Result<()> {
        self.stopping = true;
        for desk in self.flights.values().map(|flight| &flight.desk).chain(self.folds.values()) {
            desk.halt(Halt::new(CycleState::Interrupted, "the supervisor was stopped".to_owned()));
        }
        Ok(())
    }

    /// One failed job must not take the cycles in flight down with it.
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        if let Ok(Err(error)) = catch_unwind(AssertUnwindSafe(|| work(self))) {
            self.room.refused |= ruche::lacks_room(&error);
            tracing::error!("{error:#}");
        }
        self.ruche.abandon();
    }
}

fn sooner(one: Option<Timestamp>, other: Option<Timestamp>) -> Option<Timestamp> {
    one.into_iter().chain(other).min()
}

impl Handle {
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Core) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.ask(false, work).await
    }

    /// After a job that `changes` things, the core launches what is due and tells the watchers.
    pub async fn ask<T: Send + 'static>(
        &self,
        changes: bool,
        work: impl FnOnce(&mut Core) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        let work = |core: &mut Core| match work(core) {
            Err(error) if ruche::lacks_room(&error) => {
                core.room.refused = true;
                Err(error.context(NO_ROOM))
            }
            outcome => outcome,
        };
        let _ = self.jobs.send(Job { work: Box::new(move |core| drop(reply.send(work(core)))), changes });
        answer.await.ok().context("the supervisor is stopping, or failed; see supervisor.log in the ruche")?
    }

    /// A change whose outcome nobody waits for.
    pub fn tell(&self, work: impl FnOnce(&mut Core) -> Result<()> + Send + 'static) {
        let _ = self.jobs.send(Job { work: Box::new(|core| core.attempt(work)), changes: true });
    }
}
