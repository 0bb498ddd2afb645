//! Measures an enclos from outside, and says when it is over its limits. It needs no cgroup, and so no root.

use std::collections::HashSet;
use std::fs::{self, File};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::statvfs::fstatvfs;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

use super::contrat::Limits;
use super::exit::Exceeded;

const PACE: Duration = Duration::from_millis(100);
/// An enclos's own view of its processes, then its folders that live in memory.
const MEASURED: [&str; 3] = ["/proc", "/tmp", "/dev/shm"];

pub enum Gauge {
    Namespace {
        processes: OwnedFd,
        folders: [OwnedFd; 2],
    },
    /// A process, its group and their descendants.
    Family(Pid),
}

/// Opened inside, for `Gauge::new`.
pub fn handles() -> Result<Vec<OwnedFd>> {
    let open = |path: &&str| Ok(File::open(path).with_context(|| format!("cannot open {path}"))?.into());
    MEASURED.iter().filter(|_| !cfg!(target_os = "macos")).map(open).collect()
}

impl Gauge {
    pub fn new(leader: u32, handed: &mut impl Iterator<Item = OwnedFd>) -> Result<Self> {
        if cfg!(target_os = "macos") {
            return Ok(Self::Family(Pid::from_u32(leader)));
        }
        let mut next = || handed.next().context("the enclos cannot be measured");
        Ok(Self::Namespace { processes: next()?, folders: [next()?, next()?] })
    }

    pub async fn watch(self, limits: Limits) -> Exceeded {
        let gauge = Arc::new(self);
        loop {
            tokio::time::sleep(PACE).await;
            let gauge = gauge.clone();
            if let Ok(Some(exceeded)) = tokio::task::spawn_blocking(move || gauge.check(limits)).await {
                return exceeded;
            }
        }
    }

    fn check(&self, limits: Limits) -> Option<Exceeded> {
        let most_bytes = u64::from(limits.memory_mib) << 20;
        let (tasks, bytes) = match self {
            Self::Namespace { processes, folders } => {
                let (tasks, bytes) =
                    namespace(processes, limits.processes.into(), most_bytes.saturating_sub(stored(folders)));
                (tasks, bytes + stored(folders))
            }
            Self::Family(leader) => family(*leader),
        };
        if tasks > limits.processes.into() {
            return Some(Exceeded::Processes(limits.processes));
        }
        (bytes > most_bytes).then_some(Exceeded::Memory(limits.memory_mib))
    }
}

fn stored(folders: &[OwnedFd]) -> u64 {
    let sizes = folders.iter().filter_map(|folder| fstatvfs(folder).ok());
    sizes
        .map(|size| (size.blocks() - size.blocks_free()) as usize * size.fragment_size() as usize)
        .sum::<usize>() as u64
}

/// Threads, and bytes that no file backs. It stops counting once the threads are too many.
fn namespace(processes: &OwnedFd, most_tasks: u64, most_bytes: u64) -> (u64, u64) {
    let entries =
        fs::read_dir(format!("/proc/self/fd/{}", processes.as_raw_fd())).into_iter().flatten().flatten();
    let (mut tasks, mut resident) = (0, Vec::<(PathBuf, u64)>::new());
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().parse::<u32>().is_ok()) {
        let mut folder = entry.path();
        let mut status = read(&folder, "status");
        // A process whose first thread has exited shows its memory only through another.
        if !status.contains("RssAnon:")
            && let Some(thread) = fs::read_dir(folder.join("task")).into_iter().flatten().flatten().last()
        {
            folder = thread.path();
            status = read(&folder, "status");
        }
        tasks += sum(&status, &["Threads:"]);
        if tasks > most_tasks {
            return (tasks, 0);
        }
        resident.push((folder, sum(&status, &["RssAnon:", "RssShmem:", "VmSwap:"]) << 10));
    }
    let rough = resident.iter().map(|(_, bytes)| bytes).sum();
    if rough <= most_bytes {
        return (tasks, rough);
    }
    // That counts a page once for each fork that shares it. The exact figure is slower to read.
    let exact = |(folder, rough): &(PathBuf, u64)| match read(folder, "smaps_rollup") {
        shares if shares.contains("Pss_Anon:") => {
            sum(&shares, &["Pss_Anon:", "Pss_Shmem:", "SwapPss:"]) << 10
        }
        _ if folder.exists() => *rough,
        _ => 0,
    };
    (tasks, resident.iter().map(exact).sum())
}

/// A process's name may be any bytes.
fn read(folder: &Path, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(folder.join(file)).unwrap_or_default()).into_owned()
}

fn sum(table: &str, labels: &[&str]) -> u64 {
    let value = |line: &str| {
        let mut words = line.split_whitespace();
        words.next().filter(|label| labels.contains(label)).and(words.next())?.parse::<u64>().ok()
    };
    table.lines().filter_map(value).sum()
}

/// Processes, and resident bytes.
fn family(leader: Pid) -> (u64, u64) {
    let Ok(mut system) = System::new() else { return (0, 0) };
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let raw = |pid: Pid| nix::unistd::Pid::from_raw(pid.as_u32() as i32);
    let all = system.processes();
    let grouped = |pid: &Pid| nix::unistd::getpgid(Some(raw(*pid))) == Ok(raw(leader));
    let mut members: HashSet<Pid> = all.keys().copied().filter(grouped).collect();
    loop {
        let before = members.len();
        let born = |process: &&Process| process.parent().is_some_and(|parent| members.contains(&parent));
        members.extend(all.values().filter(born).map(Process::pid).collect::<Vec<_>>());
        if members.len() == before {
            return (before as u64, members.iter().map(|pid| all[pid].memory()).sum());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_family_is_a_group_and_the_children_that_left_it() {
        let mut command = Command::new("sh");
        command.args(["-c", "exec 3<&0; setsid sh -c 'echo; read x' <&3 & wait"]).process_group(0);
        let mut shell = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        shell.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let gauge = Gauge::Family(Pid::from_u32(shell.id()));
        assert_eq!(gauge.check(Limits { memory_mib: 64, processes: 2 }), None);
        assert_eq!(gauge.check(Limits { memory_mib: 64, processes: 1 }), Some(Exceeded::Processes(1)));
        assert_eq!(gauge.check(Limits { memory_mib: 0, processes: 2 }), Some(Exceeded::Memory(0)));
        shell.wait().unwrap();
    }
}
