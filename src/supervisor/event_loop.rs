//! The one thread that owns the ruche. It takes one input at a time, so no two changes ever interleave.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use super::events::Event;
use super::handlers::{self, FollowUp};
use super::requests::Job;
use super::state::State;
use super::upkeep::{self, Place};
use super::{facts, snapshot};
use crate::base::heap;
use crate::ruche;

const TICK: Duration = Duration::from_secs(1);
/// So that a burst of inputs leads to one look at the queue, and still to one soon.
const LARGEST_BATCH: usize = 64;
/// The live state is built again no sooner than this many times what it last took, however much it holds.
const PUBLISHING_PAUSE: u32 = 10;
/// The first pass checks every bee's Horizon. Unless an input comes, it leaves the cores to a hosting console for this long.
const FIRST_FRAME: Duration = Duration::from_millis(30);

/// How long a supervisor that is stopping waits for a database that takes no write.
const LAST_COMMITS: Duration = Duration::from_secs(30);

pub enum Input {
    Event(Event),
    Request(Job),
}

struct EventLoop {
    state: State,
    /// Something has changed that may let new work start.
    must_schedule: bool,
    scheduling_failed: bool,
    next_due: Option<Timestamp>,
    /// When a supervisor that is stopping had nothing left in flight.
    idle_since: Option<Instant>,
    /// When the queue was last looked at, until the memory that this work freed is returned.
    last_work: Option<Instant>,
    next_tick: Instant,
    next_publication: Instant,
}

/// If the ruche is moved, it fails at once. Cycles in flight are then cut as by a crash, for the next supervisor to hand in.
pub fn run(state: State, inputs: &mpsc::Receiver<Input>) -> Result<()> {
    let place = Place::of(&state.ruche.layout.root);
    let mut event_loop = EventLoop {
        state,
        must_schedule: true,
        scheduling_failed: false,
        next_due: None,
        idle_since: None,
        last_work: None,
        next_tick: Instant::now() + TICK,
        next_publication: Instant::now(),
    };
    event_loop.attempt(snapshot::publish);
    let early = inputs.recv_timeout(FIRST_FRAME).ok();
    event_loop.attempt(|state| ruche::sweep_drafts(&state.ruche));
    event_loop.schedule();
    early.into_iter().for_each(|input| event_loop.take(input));
    while !event_loop.is_over() {
        event_loop.schedule();
        event_loop.publish();
        let first = inputs.recv_timeout(event_loop.patience()).ok();
        let batch: Vec<_> = first.into_iter().chain(inputs.try_iter().take(LARGEST_BATCH)).collect();
        if let Err(moved) = place.require_same() {
            event_loop.attempt(|state| upkeep::page_last_words(&state.ruche, &moved));
            return Err(moved);
        }
        for input in batch {
            // So that an answer shows what the last change has started, such as a compaction.
            if matches!(input, Input::Request(Job::Read(_))) {
                event_loop.schedule();
            }
            event_loop.take(input);
        }
        if event_loop.next_tick <= Instant::now() {
            event_loop.next_tick = Instant::now() + TICK;
            event_loop.must_schedule |= event_loop.scheduling_failed;
            event_loop.take(Input::Event(Event::Tick));
            if event_loop.last_work.take_if(|at| at.elapsed() >= TICK).is_some() {
                heap::return_freed_memory();
            }
        }
    }
    for input in inputs.try_iter().filter(|input| matches!(input, Input::Event(Event::Fact(_)))) {
        event_loop.take(input);
    }
    event_loop.attempt(|state| facts::flush_pending_writes(state).and_then(|_| state.ruche.db.sync()));
    Ok(())
}

impl EventLoop {
    fn is_over(&mut self) -> bool {
        let State { stopping, flights, compactions, pending, .. } = &self.state;
        if !*stopping || !flights.is_empty() || !compactions.is_empty() {
            return false;
        }
        let gave_up = self.idle_since.get_or_insert_with(Instant::now).elapsed() > LAST_COMMITS;
        if gave_up {
            tracing::error!(
                "the database takes no write, so what waited for it is lost; cycles that ended read interrupted"
            );
        }
        gave_up || !pending.is_blocked()
    }

    fn take(&mut self, input: Input) {
        let follow_up = self.attempt(|state| match input {
            Input::Event(event) => handlers::handle(state, event),
            Input::Request(Job::Read(read)) => {
                state.ruche.db.reading(|| read(state));
                Ok(FollowUp::Nothing)
            }
            Input::Request(Job::Change(change)) => {
                change(state);
                Ok(FollowUp::Schedule)
            }
        });
        match follow_up.unwrap_or(FollowUp::Schedule) {
            FollowUp::Nothing => {}
            FollowUp::Publish => self.state.live.fall_behind(),
            FollowUp::Schedule => {
                self.state.live.fall_behind();
                self.must_schedule = true;
            }
        }
    }

    fn schedule(&mut self) {
        if mem::take(&mut self.must_schedule)
            | self.next_due.take_if(|due| *due <= Timestamp::now()).is_some()
        {
            let next_due = self.attempt(handlers::start_what_is_due);
            self.state.scheduler.forget_checks();
            self.scheduling_failed = next_due.is_none();
            self.next_due = next_due.flatten();
            self.last_work = Some(Instant::now());
            self.state.live.fall_behind();
            self.state.live.announce_change();
        }
    }

    fn publish(&mut self) {
        let started = Instant::now();
        if self.state.live.is_awaited() && self.next_publication <= started {
            let published = self.attempt(snapshot::publish);
            let pause = if published.is_some() { started.elapsed() * PUBLISHING_PAUSE } else { TICK };
            self.next_publication = Instant::now() + pause;
        }
    }

    /// How long nothing needs doing.
    fn patience(&self) -> Duration {
        let publication = Some(self.next_publication).filter(|_| self.state.live.is_awaited());
        let timer = publication.map_or(self.next_tick, |time| time.min(self.next_tick));
        let until_due = |due| Timestamp::now().duration_until(due).try_into().unwrap_or_default();
        timer.saturating_duration_since(Instant::now()).min(self.next_due.map_or(TICK, until_due))
    }

    /// The only place where the time enters. One failure must not take the cycles in flight down with it.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut State) -> Result<T>) -> Option<T> {
        self.state.ruche.db.set_time(Timestamp::now());
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut self.state)));
        self.state.ruche.db.abandon();
        outcome.ok()?.inspect_err(|error| self.state.disk.note_failure(error)).ok()
    }
}
