//! Lists a bee's working folder, so that a later listing shows what a cycle changed.
//! A bee wrote these files, so no link is followed and none is opened.

use std::collections::{HashMap, VecDeque};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use anyhow::{Context, Result};
use cap_std::fs::{Dir, Metadata, MetadataExt};
use jiff::Timestamp;

use crate::base::disk;
use crate::model::generated::generated_folder;
use crate::model::mission;
use crate::model::records::Omission;

/// Folders that are reached after this many entries are named, and not entered.
const MOST_LISTED: usize = 1_000_000;
const FORMAT: &str = "opencomb-survey 1";
/// In nanoseconds: a file's time comes from a clock that can lag ours by one tick.
const TICK: i64 = 10_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub bytes: u64,
    /// In seconds. A backup keeps it.
    written: i64,
    /// In nanoseconds. A bee cannot set it.
    changed: i64,
}

/// No file has it.
const UNKNOWN: Stamp = Stamp { bytes: 0, written: i64::MIN, changed: i64::MIN };

pub enum Found {
    File(Stamp),
    /// It cannot be exported.
    Other(Stamp, Omission),
    /// It was not entered.
    Folder(Omission),
}

/// A working folder as it was before a cycle.
pub struct Survey {
    /// When it was taken, in nanoseconds.
    time: i64,
    /// The folder's inode. After a restore it is another, and so is each file's time of change.
    inode: u64,
    stamps: HashMap<Vec<u8>, Stamp>,
}

impl Survey {
    /// What changed after `since` will count as changed.
    pub fn take(root: &Dir, since: Option<Timestamp>) -> Result<Self> {
        let time = since
            .map_or(Timestamp::now().as_nanosecond() as i64 - TICK, |since| since.as_nanosecond() as i64);
        let mut stamps = HashMap::new();
        walk(root, |path, found| {
            if let Found::File(stamp) | Found::Other(stamp, _) = found {
                let is_new = since.is_some() && stamp.changed >= time;
                stamps.insert(path, if is_new { UNKNOWN } else { stamp });
            }
        })?;
        Ok(Self { time, inode: root.dir_metadata()?.ino(), stamps })
    }

    pub fn had(&self, path: &[u8]) -> bool {
        self.stamps.contains_key(path)
    }

    pub fn paths(&self) -> impl Iterator<Item = &[u8]> {
        self.stamps.keys().map(Vec::as_slice)
    }

    pub fn is_of(&self, root: &Dir) -> bool {
        root.dir_metadata().is_ok_and(|found| found.ino() == self.inode)
    }

    /// In a folder that was `restored` from a backup, only a file's size and time of writing can tell.
    pub fn is_unchanged(&self, path: &[u8], now: Stamp, restored: bool) -> bool {
        self.stamps.get(path).is_some_and(|then| match restored {
            true => (then.bytes, then.written) == (now.bytes, now.written),
            false => *then == now,
        })
    }

    /// Whether anything in a folder that the walk did not enter has changed since. It stops at the first.
    pub fn has_changed_under(&self, root: &Dir, folder: &[u8]) -> bool {
        let is_new = |found: &Metadata| stamp(found).changed >= self.time;
        let mut folders = vec![Path::new(OsStr::from_bytes(folder)).to_owned()];
        if root.symlink_metadata(&folders[0]).is_ok_and(|found| is_new(&found)) {
            return true;
        }
        let mut seen = 0;
        while let Some(folder) = folders.pop() {
            for entry in root.read_dir(&folder).into_iter().flatten().flatten() {
                seen += 1;
                match entry.metadata() {
                    Ok(found) if is_new(&found) || seen > MOST_LISTED => return true,
                    Ok(found) if found.is_dir() => folders.push(folder.join(entry.file_name())),
                    _ => {}
                }
            }
        }
        false
    }

    /// A line of heading, then `BYTES WRITTEN CHANGED PATH` and a zero byte for each file.
    pub fn save(&self, file: &Path) -> Result<()> {
        let mut saved = format!("{FORMAT} {} {}\n", self.time, self.inode).into_bytes();
        for (path, Stamp { bytes, written, changed }) in &self.stamps {
            saved.extend(format!("{bytes} {written} {changed} ").as_bytes());
            saved.extend(path);
            saved.push(0);
        }
        disk::write(file, &saved, 0o600)
    }

    /// Nothing, if none was saved.
    pub fn load(file: &Path) -> Result<Option<Self>> {
        match std::fs::read(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            saved => Self::parse(&saved?)
                .map(Some)
                .with_context(|| format!("{} is damaged; remove it", file.display())),
        }
    }

    fn parse(saved: &[u8]) -> Option<Self> {
        let (heading, records) = saved.split_at(memchr::memchr(b'\n', saved)? + 1);
        let (time, inode) = str::from_utf8(heading).ok()?.strip_prefix(FORMAT)?.trim().split_once(' ')?;
        let mut stamps = HashMap::new();
        for record in records.split(|byte| *byte == 0).filter(|record| !record.is_empty()) {
            let mut fields = record.splitn(4, |byte| *byte == b' ');
            let mut number = || str::from_utf8(fields.next()?).ok()?.parse::<i64>().ok();
            let stamp = Stamp { bytes: number()? as u64, written: number()?, changed: number()? };
            stamps.insert(fields.next()?.to_vec(), stamp);
        }
        Some(Self { time: time.parse().ok()?, inode: inode.parse().ok()?, stamps })
    }
}

/// Breadth first. Each path is from `root`.
pub fn walk(root: &Dir, mut each: impl FnMut(Vec<u8>, Found)) -> Result<()> {
    let mut folders = VecDeque::from([Vec::new()]);
    let mut listed = 0;
    while let Some(folder) = folders.pop_front() {
        if listed > MOST_LISTED {
            each(folder, Found::Folder(Omission::TooMany));
            continue;
        }
        let entries = match list(root, &folder) {
            Ok(Listing::Entries(entries)) => entries,
            Ok(Listing::Generated(reason)) => {
                each(folder, Found::Folder(reason));
                continue;
            }
            Err(error) if folder.is_empty() => {
                return Err(error).context("cannot list the bee's working folder");
            }
            Err(_) => {
                each(folder, Found::Folder(Omission::Unreadable));
                continue;
            }
        };
        listed += entries.len();
        for (name, found) in entries {
            let path = if folder.is_empty() { name.clone() } else { [&*folder, &*name].join(&b'/') };
            let is_safe = str::from_utf8(&path).is_ok_and(|path| mission::check_path(path).is_ok());
            let stamp = stamp(&found);
            match (found.is_dir(), is_safe) {
                (true, true) => folders.push_back(path),
                (true, false) if name == b".git" => each(path, Found::Folder(Omission::GitFolder)),
                (true, false) => each(path, Found::Folder(Omission::BadName)),
                (false, false) if name == b".git" => each(path, Found::Other(stamp, Omission::GitFolder)),
                (false, false) => each(path, Found::Other(stamp, Omission::BadName)),
                _ if found.is_file() => each(path, Found::File(stamp)),
                _ if found.is_symlink() => each(path, Found::Other(stamp, Omission::Link)),
                _ => each(path, Found::Other(stamp, Omission::SpecialFile)),
            }
        }
    }
    Ok(())
}

enum Listing {
    Entries(Vec<(Vec<u8>, Metadata)>),
    Generated(Omission),
}

fn list(root: &Dir, folder: &[u8]) -> io::Result<Listing> {
    let entries: Vec<_> =
        root.read_dir(Path::new(".").join(OsStr::from_bytes(folder)))?.collect::<io::Result<_>>()?;
    let names: Vec<_> = entries.iter().map(|entry| entry.file_name().into_vec()).collect();
    let name = folder.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
    let generated = generated_folder(name, &names.iter().map(Vec::as_slice).collect::<Vec<_>>());
    if let Some(reason) = generated.filter(|_| !folder.is_empty()) {
        return Ok(Listing::Generated(reason));
    }
    let mut listed = Vec::new();
    for (name, entry) in names.into_iter().zip(entries) {
        match entry.metadata() {
            // `enclos run` may be at work beside us.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            found => listed.push((name, found?)),
        }
    }
    Ok(Listing::Entries(listed))
}

fn stamp(found: &Metadata) -> Stamp {
    Stamp {
        bytes: found.len(),
        written: found.mtime(),
        changed: found.ctime() * 1_000_000_000 + found.ctime_nsec(),
    }
}
