//! The processes of an enclos at one moment, and whether its jobs worked between two such moments.
//! It reads nothing itself.

use std::collections::HashSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Jobs work if they use a twentieth of a core, or move this much. An idle server does far less.
const CORE_DIVISOR: u32 = 20;
const BYTES_A_SECOND: f64 = 1024.0;
/// Shorter times are mostly the rounding of the kernel's counts.
const SHORTEST: Duration = Duration::from_secs(1);

/// A pid with its start time, since pids are used again.
pub type ProcessId = (i32, u64);

/// What one process has done since it started.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProcessWork {
    pub id: ProcessId,
    pub parent: i32,
    pub name: String,
    /// It is the brain or the wall's own. Any other is a job.
    pub is_brain: bool,
    /// It has a core, or waits for one.
    pub is_runnable: bool,
    pub cpu: Duration,
    /// That of its children that have ended.
    pub children_cpu: Duration,
    /// Written, or read from a disk.
    pub bytes: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Census(pub Vec<ProcessWork>);

impl Census {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes `known` for the brain's own, with the helpers that it starts later: its children that are named after it.
    pub fn set_brain_apart(&mut self, known: impl Fn(&ProcessId) -> bool) {
        self.0.iter_mut().for_each(|process| process.is_brain |= known(&process.id));
        let brain = self.0.iter().filter(|process| process.is_brain);
        let prefixes: Vec<_> = brain.map(|process| (process.id.0, format!("{}-", process.name))).collect();
        for process in &mut self.0 {
            process.is_brain |= prefixes
                .iter()
                .any(|(pid, prefix)| process.parent == *pid && process.name.starts_with(prefix));
        }
    }

    /// The jobs that already ran at `earlier`, with all that they have started. That leaves out a poll's own processes.
    pub fn lasting_jobs(&self, earlier: &Self) -> Self {
        let jobs = || self.0.iter().filter(|process| !process.is_brain);
        let old: HashSet<_> = earlier.0.iter().map(|process| process.id).collect();
        let mut pids: HashSet<_> = jobs().filter(|job| old.contains(&job.id)).map(|job| job.id.0).collect();
        loop {
            let children = jobs().filter(|job| pids.contains(&job.parent) && !pids.contains(&job.id.0));
            let children: Vec<_> = children.map(|job| job.id.0).collect();
            if children.is_empty() {
                return Self(jobs().filter(|job| pids.contains(&job.id.0)).cloned().collect());
            }
            pids.extend(children);
        }
    }

    /// Whether its jobs have worked in the `time` since `earlier`. The brain's own work is no sign: it may be hung.
    pub fn has_worked_since(&self, earlier: &Self, time: Duration) -> bool {
        let (mut cpu, mut bytes, mut is_starved) = (Duration::ZERO, 0, false);
        let unborn = ProcessWork::default();
        for now in &self.0 {
            let then = earlier.0.iter().find(|then| then.id == now.id).unwrap_or(&unborn);
            cpu += now.children_cpu.saturating_sub(then.children_cpu);
            if !now.is_brain {
                cpu += now.cpu.saturating_sub(then.cpu);
                bytes += now.bytes.saturating_sub(then.bytes);
                // On a crowded host, a busy job gets little of a core.
                is_starved |= now.is_runnable && then.is_runnable;
            }
        }
        let time = time.max(SHORTEST);
        is_starved || cpu >= time / CORE_DIVISOR || bytes as f64 >= time.as_secs_f64() * BYTES_A_SECOND
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn process(pid: i32, parent: i32) -> ProcessWork {
        ProcessWork { id: (pid, 0), parent, is_brain: pid == 2, ..ProcessWork::default() }
    }

    #[test]
    fn a_job_works_by_its_time_its_children_or_its_bytes_and_a_brain_only_by_its_children() {
        let (brain, job, much) = (|| process(2, 1), || process(5, 2), Duration::from_secs(5));
        let worked = |then, now| Census(vec![now]).has_worked_since(&Census(vec![then]), 20 * much);
        let busy = || ProcessWork { cpu: much, ..job() };
        let runnable = || ProcessWork { is_runnable: true, ..job() };
        assert!(worked(job(), busy()) && worked(runnable(), runnable()));
        assert!(worked(job(), ProcessWork { bytes: 200_000, ..job() }));
        assert!(worked(brain(), ProcessWork { children_cpu: much, ..brain() }));
        assert!(worked(busy(), ProcessWork { id: (5, 9), ..busy() }), "its pid was used again");

        assert!(!worked(busy(), busy()) && !worked(job(), runnable()));
        assert!(!worked(job(), ProcessWork { cpu: much / 10, bytes: 2000, ..job() }), "an idle server");
        let spinning = || ProcessWork { is_runnable: true, ..brain() };
        assert!(!worked(spinning(), ProcessWork { cpu: 20 * much, bytes: 1 << 30, ..spinning() }));
    }

    #[test]
    fn a_helper_is_named_after_the_brain_that_started_it() {
        let named =
            [(2, 1, "agent"), (3, 2, "mcp"), (4, 2, "agent-host"), (5, 2, "agent"), (6, 5, "agent-host")];
        let named =
            named.map(|(pid, parent, name)| ProcessWork { name: name.into(), ..process(pid, parent) });
        let mut census = Census(named.into());
        census.set_brain_apart(|id| id.0 == 3);
        assert_eq!(
            census.0.iter().map(|process| process.is_brain).collect::<Vec<_>>(),
            [true, true, true, false, false]
        );
    }

    #[test]
    fn a_lasting_job_has_its_new_children_and_a_poll_is_none() {
        let earlier = Census(vec![process(2, 1), process(5, 1), process(6, 2)]);
        let now = Census(vec![process(2, 1), process(9, 8), process(5, 1), process(7, 2), process(8, 5)]);
        let pids: Vec<_> = now.lasting_jobs(&earlier).0.iter().map(|job| job.id.0).collect();
        assert_eq!(pids, [9, 5, 8]);
    }
}
