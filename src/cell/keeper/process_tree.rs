//! Every process that a Gateway has started, to weigh them and to end those that outlive it.
//! It never touches the employee's other processes, such as their chat pane or their desktop.

use std::collections::HashSet;
use std::convert::Infallible;
use std::ffi::OsString;
use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
use tokio::time::sleep;

use super::caps::{Caps, Member};
use super::outbox::Outbox;

/// In the Gateway's environment. Its commands each take a new session, so no process group holds them all.
pub(super) const MARK: (&str, &str) = ("OPENCOMB_GATEWAY", "1");
const REPORT_EVERY: Duration = Duration::from_secs(5);
const SWEEP_ROUNDS: u32 = 100;

#[derive(Default)]
pub(super) struct ProcessTree {
    /// Descendants seen so far, for those that drop the mark. The start time tells a reused pid apart.
    seen: HashSet<(Pid, u64)>,
}

impl ProcessTree {
    /// Keeps the report's memory figure current, and the tree within its caps.
    pub(super) async fn follow(
        &mut self,
        gateway: u32,
        mut caps: Option<Caps>,
        outbox: &Outbox,
    ) -> Infallible {
        let mut reported = None;
        loop {
            let members = self.scan(gateway);
            if reported.is_none_or(|at: Instant| at.elapsed() >= REPORT_EVERY) {
                outbox
                    .change(|report| report.memory_bytes = members.iter().map(|member| member.memory).sum());
                reported = Some(Instant::now());
            }
            match &mut caps {
                Some(caps) => caps.enforce(gateway, &members, outbox).await,
                None => sleep(REPORT_EVERY).await,
            }
        }
    }

    /// Notes who descends from `gateway`, and weighs them.
    pub(super) fn scan(&mut self, gateway: u32) -> Vec<Member> {
        let Some(system) = snapshot(ProcessRefreshKind::nothing().with_memory().with_cpu()) else {
            return Vec::new();
        };
        let weighed = |process: &Process| Member {
            pid: process.pid().as_u32(),
            memory: process.memory(),
            cpu: Duration::from_millis(process.accumulated_cpu_time()),
        };
        self.members(&system, |process| process.pid().as_u32() == gateway).into_iter().map(weighed).collect()
    }

    /// Kills every member, and says how many there were. It repeats, because a member may be forking.
    pub(super) async fn sweep(&mut self) -> usize {
        let mark = OsString::from(format!("{}={}", MARK.0, MARK.1));
        let uid = nix::unistd::geteuid().as_raw();
        let details =
            ProcessRefreshKind::nothing().with_environ(UpdateKind::Always).with_user(UpdateKind::Always);
        let mut ended = HashSet::new();
        for _ in 0..SWEEP_ROUNDS {
            let Some(system) = snapshot(details) else { break };
            let members = self.members(&system, |process| {
                process.user_id().is_some_and(|owner| **owner == uid) && process.environ().contains(&mark)
            });
            let killed: Vec<_> =
                members.into_iter().filter(|member| member.kill()).map(Process::pid).collect();
            if killed.is_empty() {
                break;
            }
            ended.extend(killed);
            sleep(Duration::from_millis(50)).await;
        }
        ended.len()
    }

    /// The living processes that are, or descend from, a root or one seen before.
    fn members<'a>(&mut self, system: &'a System, is_root: impl Fn(&Process) -> bool) -> Vec<&'a Process> {
        let identity = |process: &Process| (process.pid(), process.start_time());
        let is_member = |process: &&Process| {
            std::iter::successors(Some(*process), |child| system.process(child.parent()?))
                .take(system.processes().len())
                .take_while(|ancestor| ancestor.pid().as_u32() != std::process::id())
                .any(|ancestor| is_root(ancestor) || self.seen.contains(&identity(ancestor)))
        };
        let living = system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie);
        let members: Vec<_> = living.filter(is_member).collect();
        self.seen = members.iter().map(|member| identity(member)).collect();
        members
    }
}

fn snapshot(details: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, details.without_tasks());
    Some(system)
}
