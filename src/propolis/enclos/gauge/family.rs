//! The gauge on macOS, which has no pid namespace: an enclos is a process, its group and their descendants.
//! The host's processes are listed once for all gauges, never once for each.

use std::collections::HashSet;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::sys::signal::killpg;
use nix::unistd::{Pid, getpgid};
use parking_lot::Mutex;
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::processes::Processes;
use super::usage::{Gauge, INTERVAL, Usage};
use crate::model::vitals::ProcessWork;
use crate::propolis::enclos::contrat::Limits;

static PROCESS_TABLE: Mutex<Option<ProcessTable>> = Mutex::new(None);

pub struct Family {
    leader: Pid,
    /// The groups that its members were last seen in. A job whose shell has ended is known only by its group.
    groups: Arc<Mutex<HashSet<Pid>>>,
}

/// The host's processes, at one time.
struct ProcessTable {
    system: System,
    taken: Instant,
    processes: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    pid: Pid,
    parent: Option<Pid>,
    group: Option<Pid>,
    resident_bytes: u64,
}

/// It needs nothing from inside.
#[cfg(not(target_os = "linux"))]
pub fn handles(_var: Option<&std::path::Path>) -> Result<Vec<OwnedFd>> {
    Ok(Vec::new())
}

impl Gauge for Family {
    fn new(leader: u32, _handed: &mut impl Iterator<Item = OwnedFd>) -> Result<Self> {
        Ok(Self { leader: Pid::from_raw(leader.try_into()?), groups: Arc::default() })
    }

    fn try_clone(&self) -> Result<Self> {
        Ok(Self { leader: self.leader, groups: self.groups.clone() })
    }

    fn processes(&self) -> Result<Processes> {
        let family = self.try_clone()?;
        Ok(Processes::new(move || family.work().unwrap_or_default()))
    }

    /// Once the leader has gone, only its group can still be told from the host's other processes.
    fn is_empty(&mut self) -> Result<bool> {
        Ok(killpg(self.leader, None).is_err())
    }

    fn may_have_changed(&mut self) -> bool {
        true
    }

    /// Processes, and resident bytes.
    fn measure(&self, _limits: Limits) -> Result<Usage> {
        let members = self.members()?;
        Ok(Usage {
            tasks: members.len() as u64,
            bytes: members.iter().map(|entry| entry.resident_bytes).sum(),
        })
    }
}

impl Family {
    fn members(&self) -> Result<Vec<Entry>> {
        let mut shared = PROCESS_TABLE.lock();
        let table = match shared.take() {
            // Gauges tick together, so all but the first find that of this tick.
            Some(table) if table.taken.elapsed() < INTERVAL / 2 => table,
            Some(stale) => ProcessTable::take(stale.system),
            None => ProcessTable::take(System::new()?),
        };
        let mut groups = self.groups.lock();
        groups.insert(self.leader);
        let members = shared.insert(table).members(&groups);
        // A group is the family's only if a member made it, or the host's own could be taken in.
        let is_own = |group: &Pid| groups.contains(group) || members.iter().any(|entry| entry.pid == *group);
        *groups = members.iter().filter_map(|entry| entry.group).filter(is_own).collect();
        Ok(members)
    }

    /// macOS does not give the time of a process's ended children.
    fn work(&self) -> Result<Vec<ProcessWork>> {
        let pid = |entry: &Entry| sysinfo::Pid::from_u32(entry.pid.as_raw() as u32);
        let pids: Vec<_> = self.members()?.iter().map(pid).collect();
        let (mut system, wanted) = (System::new()?, ProcessRefreshKind::nothing().without_tasks());
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&pids),
            true,
            wanted.with_cpu().with_disk_usage(),
        );
        let work = |process: &sysinfo::Process| ProcessWork {
            id: (process.pid().as_u32() as i32, process.start_time()),
            parent: process.parent().map_or(0, |parent| parent.as_u32() as i32),
            name: process.name().to_string_lossy().into_owned(),
            is_brain: process.pid().as_u32() as i32 == self.leader.as_raw(),
            // There, even a process that sleeps can read as running.
            is_runnable: false,
            cpu: Duration::from_millis(process.accumulated_cpu_time()),
            children_cpu: Duration::ZERO,
            bytes: process.disk_usage().total_written_bytes + process.disk_usage().total_read_bytes,
        };
        Ok(system
            .processes()
            .values()
            .filter(|process| process.status() != ProcessStatus::Zombie)
            .map(work)
            .collect())
    }
}

impl ProcessTable {
    fn take(mut system: System) -> Self {
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        let pid = |pid: sysinfo::Pid| Pid::from_raw(pid.as_u32() as i32);
        let entry = |process: &sysinfo::Process| Entry {
            pid: pid(process.pid()),
            parent: process.parent().map(pid),
            group: getpgid(Some(pid(process.pid()))).ok(),
            resident_bytes: process.memory(),
        };
        let processes = system.processes().values().map(entry).collect();
        Self { system, taken: Instant::now(), processes }
    }

    fn members(&self, groups: &HashSet<Pid>) -> Vec<Entry> {
        let mut members = HashSet::new();
        let mut entries = Vec::new();
        loop {
            let known = members.len();
            for entry in &self.processes {
                let belongs = entry.group.is_some_and(|group| groups.contains(&group))
                    || entry.parent.is_some_and(|parent| members.contains(&parent));
                if belongs && members.insert(entry.pid) {
                    entries.push(*entry);
                }
            }
            if members.len() == known {
                return entries;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;
    use crate::propolis::enclos::exit::Exceeded;

    #[test]
    fn a_family_is_a_group_and_the_children_that_left_it() {
        let mut command = Command::new("bash");
        // Job control gives the child a group of its own. macOS has no `setsid` program.
        command.args(["-c", "set -m; sh -c 'echo; read x' & wait"]).process_group(0).stderr(Stdio::null());
        let mut shell = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        shell.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let mut gauge = Family::new(shell.id(), &mut std::iter::empty()).unwrap();
        let check = |limits| gauge.measure(limits).unwrap().over(limits);
        assert_eq!(check(Limits { memory_mib: 64, processes: 2 }), None);
        assert_eq!(check(Limits { memory_mib: 64, processes: 1 }), Some(Exceeded::Processes(1)));
        assert_eq!(check(Limits { memory_mib: 0, processes: 2 }), Some(Exceeded::Memory(0)));
        let census = gauge.processes().unwrap().census();
        let jobs = census.lasting_jobs(&census).0;
        assert_eq!(jobs.iter().map(|job| job.parent as u32).collect::<Vec<_>>(), [shell.id()]);
        assert!(!gauge.is_empty().unwrap());
        shell.wait().unwrap();
        assert!(gauge.is_empty().unwrap());
    }
}
