//! Reads the work of an enclos's processes on Linux, in its own `/proc`.
//! It leaves out any that ends meanwhile.

use std::fs;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::time::Duration;

use procfs::FromRead;
use procfs::process::{Io, Stat};

use crate::model::vitals::ProcessWork;

/// The wall's init, the program and its guardian all start before any job can.
const FIRST_PROCESSES: usize = 3;

pub fn list(proc: &OwnedFd) -> Vec<ProcessWork> {
    let entries = fs::read_dir(format!("/proc/self/fd/{}", proc.as_raw_fd())).into_iter().flatten().flatten();
    let is_process =
        |entry: &fs::DirEntry| entry.file_name().to_str().is_some_and(|name| name.parse::<u32>().is_ok());
    let mut processes: Vec<_> = entries.filter(is_process).filter_map(|entry| read(&entry.path())).collect();
    processes.sort_by_key(|process| (process.id.1, process.id.0));
    processes.iter_mut().take(FIRST_PROCESSES).for_each(|process| process.is_brain = true);
    processes
}

fn read(folder: &Path) -> Option<ProcessWork> {
    // A process's name may be any bytes, and procfs takes only UTF-8.
    let stat =
        Stat::from_read(String::from_utf8_lossy(&fs::read(folder.join("stat")).ok()?).as_bytes()).ok()?;
    let time = |ticks: u64| Duration::from_millis(ticks.saturating_mul(1000) / procfs::ticks_per_second());
    let has_ended = stat.state == 'Z' && stat.num_threads <= 1;
    (!has_ended).then(|| ProcessWork {
        id: (stat.pid, stat.starttime),
        parent: stat.ppid,
        name: stat.comm.clone(),
        is_brain: false,
        is_runnable: stat.state == 'R',
        cpu: time(stat.utime + stat.stime),
        children_cpu: time((stat.cutime + stat.cstime).unsigned_abs()),
        // A process can make that file unreadable.
        bytes: Io::from_file(folder.join("io")).map_or(0, |io| io.wchar.saturating_add(io.read_bytes)),
    })
}
