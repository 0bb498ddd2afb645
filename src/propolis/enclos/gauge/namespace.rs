//! The gauge on Linux. It reads the enclos's own `/proc`, and the sizes of its folders that live in memory.
//! It never looks at the host's other processes.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nix::dir::Dir;
use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag, openat};
use nix::sys::stat::{Mode, fstat, fstatat};
use nix::sys::statvfs::fstatvfs;
use procfs::process::{SmapsRollup, Status};
use procfs::{FromBufRead, FromRead};

use super::processes::Processes;
use super::usage::{Gauge, Usage};
use super::work;
use crate::propolis::enclos::contrat::Limits;

/// An enclos's own view of its processes, then its folders that live in memory.
const MEASURED: [&str; 4] = ["/proc", "/tmp", "/dev/shm", "/run"];
/// With more processes than this, a look is no longer quick.
const MOST_LOOKED_AT: usize = 64;
/// A process's `task` folder has this many links, and one more for each thread.
const OWN_LINKS: u64 = 2;

pub struct Namespace {
    processes: Dir,
    folders: Vec<OwnedFd>,
    last_look: Option<u64>,
}

/// Opened inside, for `Gauge::new`. Without a `var` in memory the last is given twice, so that their number is fixed.
pub fn handles(var: Option<&Path>) -> Result<Vec<OwnedFd>> {
    let open =
        |path: &Path| Ok(File::open(path).with_context(|| format!("cannot open {}", path.display()))?.into());
    let paths @ [.., last] = MEASURED.map(Path::new);
    paths.into_iter().chain([var.unwrap_or(last)]).map(open).collect()
}

impl Gauge for Namespace {
    fn new(_leader: u32, handed: &mut impl Iterator<Item = OwnedFd>) -> Result<Self> {
        let mut next = || handed.next().context("the enclos cannot be measured");
        let processes = Dir::from_fd(next()?)?;
        let mut folders = MEASURED.iter().map(|_| next()).collect::<Result<Vec<_>>>()?;
        folders.dedup_by_key(|folder| fstat(&*folder).map(|found| found.st_dev));
        Ok(Self { processes, folders, last_look: None })
    }

    fn try_clone(&self) -> Result<Self> {
        // Opened anew, since two copies of one descriptor would share their place in the listing.
        let processes = Dir::openat(&self.processes, ".", OFlag::O_CLOEXEC, Mode::empty())?;
        let folders = self.folders.iter().map(OwnedFd::try_clone).collect::<Result<_, _>>()?;
        Ok(Self { processes, folders, last_look: None })
    }

    fn processes(&self) -> Result<Processes> {
        let proc = self.processes.as_fd().try_clone_to_owned()?;
        Ok(Processes::new(move || work::list(&proc)))
    }

    /// PID 1 is the wall's own, and stays a zombie for as long as the host does not reap it.
    fn is_empty(&mut self) -> Result<bool> {
        for entry in self.processes.iter() {
            let entry = entry?;
            if is_pid(entry.file_name().to_bytes()) && entry.file_name() != c"1" {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn may_have_changed(&mut self) -> bool {
        let look = self.look();
        std::mem::replace(&mut self.last_look, look) != look || look.is_none()
    }

    /// Threads, and bytes that no file on a disk backs.
    fn measure(&self, limits: Limits) -> Result<Usage> {
        let stored = self.stored_bytes();
        let mut tasks = 0;
        let mut members = Vec::new();
        for entry in fs::read_dir(format!("/proc/self/fd/{}", self.processes.as_raw_fd()))?.flatten() {
            if !is_pid(entry.file_name().as_encoded_bytes()) {
                continue;
            }
            let Some(member) = Member::read(entry.path())? else { continue };
            tasks += member.threads;
            if tasks > limits.processes.into() {
                return Ok(Usage { tasks, bytes: stored });
            }
            members.push(member);
        }
        let mut bytes = stored + members.iter().map(|member| member.bytes).sum::<u64>();
        if bytes > limits.most_bytes() {
            // That counts a page once for each fork that shares it. The exact figure is slower to read.
            bytes = stored + members.iter().map(Member::own_share).sum::<u64>();
        }
        Ok(Usage { tasks, bytes })
    }
}

impl Namespace {
    /// A digest of its processes, their threads and their sizes, from files that take no lock to read.
    /// Nothing, if these do not tell enough.
    fn look(&mut self) -> Option<u64> {
        let mut pids = Vec::new();
        for entry in self.processes.iter() {
            let entry = entry.ok()?;
            if is_pid(entry.file_name().to_bytes()) {
                pids.push(entry.file_name().to_str().ok()?.to_owned());
            }
            if pids.len() > MOST_LOOKED_AT {
                return None;
            }
        }
        let mut digest = DefaultHasher::new();
        self.stored_bytes().hash(&mut digest);
        for pid in pids {
            let tasks = fstatat(&self.processes, &*format!("{pid}/task"), AtFlags::empty()).ok()?;
            #[allow(clippy::useless_conversion, reason = "it is narrower on ARM")]
            let threads = u64::from(tasks.st_nlink).saturating_sub(OWN_LINKS);
            let statm =
                openat(&self.processes, &*format!("{pid}/statm"), OFlag::O_CLOEXEC, Mode::empty()).ok()?;
            let mut sizes = [0; 128];
            let length = File::from(statm).read(&mut sizes).ok()?;
            // A process whose first thread has exited shows no size here.
            if sizes.starts_with(b"0 ") && threads > 1 {
                return None;
            }
            (pid, threads, &sizes[..length]).hash(&mut digest);
        }
        Some(digest.finish())
    }

    fn stored_bytes(&self) -> u64 {
        let sizes = self.folders.iter().filter_map(|folder| fstatvfs(folder).ok());
        sizes.map(|size| (size.blocks() - size.blocks_free()) * size.fragment_size()).sum()
    }
}

/// One process of the enclos.
struct Member {
    /// Its own, or that of one of its threads.
    folder: PathBuf,
    threads: u64,
    bytes: u64,
}

impl Member {
    /// Nothing, if it has just ended.
    fn read(mut folder: PathBuf) -> Result<Option<Self>> {
        let Some(mut status) = status(&folder)? else { return Ok(None) };
        // A process whose first thread has exited shows its memory only through another.
        if status.rssanon.is_none()
            && let Some(thread) = fs::read_dir(folder.join("task")).into_iter().flatten().flatten().last()
            && let Some(other) = self::status(&thread.path())?
        {
            folder = thread.path();
            status = other;
        }
        let kib: u64 = [status.rssanon, status.rssshmem, status.vmswap].into_iter().flatten().sum();
        Ok(Some(Self { folder, threads: status.threads, bytes: kib << 10 }))
    }

    /// Its bytes, with each shared page divided among those that share it.
    fn own_share(&self) -> u64 {
        let rollup = SmapsRollup::from_file(self.folder.join("smaps_rollup")).ok();
        let shares =
            rollup.as_ref().and_then(|rollup| Some(&rollup.memory_map_rollup.iter().next()?.extension.map));
        match shares {
            Some(shares) if shares.contains_key("Pss_Anon") => {
                ["Pss_Anon", "Pss_Shmem", "SwapPss"].into_iter().filter_map(|name| shares.get(name)).sum()
            }
            // A process can make that file unreadable.
            _ if self.folder.exists() => self.bytes,
            _ => 0,
        }
    }
}

/// Nothing, if the process has just ended.
fn status(folder: &Path) -> Result<Option<Status>> {
    let bytes = match fs::read(folder.join("status")) {
        Err(error)
            if matches!(error.raw_os_error().map(Errno::from_raw), Some(Errno::ENOENT | Errno::ESRCH)) =>
        {
            return Ok(None);
        }
        read => read?,
    };
    // A process's name may be any bytes, and procfs takes only UTF-8.
    Ok(Some(Status::from_buf_read(String::from_utf8_lossy(&bytes).as_bytes())?))
}

fn is_pid(name: &[u8]) -> bool {
    name.first().is_some_and(u8::is_ascii_digit)
}
