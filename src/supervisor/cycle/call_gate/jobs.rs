//! Looks at what runs in a launch's enclos beside its brain.
//! It looks only when asked, so a cycle that is far from any verdict costs nothing.

use std::collections::HashSet;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout};

use crate::model::vitals::{Census, ProcessId};
use crate::propolis::enclos::Processes;

/// Jobs are watched for a second at most, in this many looks.
const LOOKS: u32 = 5;
const BETWEEN_LOOKS: Duration = Duration::from_millis(200);
/// A process that is stuck in the kernel can hold up whoever reads about it.
const LONGEST_LOOK: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    NoJob,
    Idle,
    Working,
}

#[derive(Default)]
pub struct Jobs {
    processes: Mutex<Processes>,
    /// The brain's launcher, helpers and MCP servers, once it has started.
    brain: Mutex<Option<HashSet<ProcessId>>>,
}

impl Jobs {
    pub fn look_in(&self, processes: Processes) {
        *self.processes.lock() = processes;
        *self.brain.lock() = None;
    }

    /// All that runs now is the brain's own. It does not wait for a thread, since the first tool call is near.
    pub fn brain_has_started(&self) {
        let ids = || self.processes.lock().census().0.iter().map(|process| process.id).collect();
        self.brain.lock().get_or_insert_with(ids);
    }

    /// An enclos that cannot be read has no job, and so excuses nothing.
    pub async fn census(&self) -> Census {
        let processes = self.processes.lock().clone();
        let taken = timeout(LONGEST_LOOK, spawn_blocking(move || processes.census())).await;
        let mut census = taken.ok().and_then(Result::ok).unwrap_or_default();
        let brain = self.brain.lock();
        census.set_brain_apart(|id| brain.as_ref().is_some_and(|brain| brain.contains(id)));
        census
    }

    /// Watches the jobs that have lasted from `earlier` until `now`.
    pub async fn activity(&self, earlier: &Census, now: &Census) -> Activity {
        let (start, first) = (Instant::now(), now.lasting_jobs(earlier));
        if first.is_empty() {
            return Activity::NoJob;
        }
        for _ in 0..LOOKS {
            sleep(BETWEEN_LOOKS).await;
            if self.census().await.lasting_jobs(&first).has_worked_since(&first, start.elapsed()) {
                return Activity::Working;
            }
        }
        Activity::Idle
    }
}
