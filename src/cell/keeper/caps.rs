//! Holds a Gateway and its commands to their memory and CPU caps, on a host whose service manager does not.
//! It looks twice a second, so a burst between two looks passes.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::time::sleep;

use super::outbox::Outbox;
use crate::protocol::CellTerms;

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// A longer one would make the Gateway seem dead.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub(super) struct Member {
    pub pid: u32,
    pub memory: u64,
    /// Since it started.
    pub cpu: Duration,
}

pub(super) struct Caps {
    memory_mib: Option<u32>,
    cpus: Option<f64>,
    cpu_seen: HashMap<u32, Duration>,
    looked: Instant,
}

/// They go on when this is dropped, whatever ends the pause.
struct Paused<'a>(&'a [Member]);

impl Caps {
    pub(super) fn of(&CellTerms { memory_mib, cpus, .. }: &CellTerms) -> Option<Self> {
        let caps = Self { memory_mib, cpus, cpu_seen: HashMap::new(), looked: Instant::now() };
        (memory_mib.is_some() || cpus.is_some()).then_some(caps)
    }

    /// Returns when it is time to look again.
    pub(super) async fn enforce(&mut self, gateway: u32, members: &[Member], outbox: &Outbox) {
        if let Some(mib) = self.memory_mib
            && members.iter().map(|member| member.memory).sum::<u64>() > u64::from(mib) << 20
            && let Some(largest) = members.iter().max_by_key(|member| member.memory)
        {
            largest.signal(Signal::SIGKILL);
            let which = if largest.pid == gateway { "the Gateway" } else { "its largest command" };
            outbox.log(format!("the Cell went over its {mib} MiB of memory, so {which} was killed"));
        }
        let pause = self.pause_owed(members);
        if !pause.is_zero() {
            members.iter().for_each(|member| member.signal(Signal::SIGSTOP));
            let _paused = Paused(members);
            sleep(pause).await;
        }
        // A pause pays for the time before it, and earns nothing for the time after.
        self.looked = Instant::now();
        sleep(LOOK_EVERY).await;
    }

    fn pause_owed(&mut self, members: &[Member]) -> Duration {
        let before = std::mem::replace(
            &mut self.cpu_seen,
            members.iter().map(|member| (member.pid, member.cpu)).collect(),
        );
        let since =
            |member: &Member| member.cpu.saturating_sub(before.get(&member.pid).copied().unwrap_or_default());
        let owed = self.cpus.map(|cpus| members.iter().map(since).sum::<Duration>().div_f64(cpus));
        owed.unwrap_or_default().saturating_sub(self.looked.elapsed()).min(LONGEST_PAUSE)
    }
}

impl Member {
    fn signal(&self, signal: Signal) {
        // It may have ended since it was listed.
        let _ = kill(Pid::from_raw(self.pid as i32), signal);
    }
}

impl Drop for Paused<'_> {
    fn drop(&mut self) {
        self.0.iter().for_each(|member| member.signal(Signal::SIGCONT));
    }
}
