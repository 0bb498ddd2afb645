//! One home, to and from a gzipped tar. It runs as the employee, so a link leads nowhere that they could not go.
//! Links stay links, and a database that may be open is copied as it was at one commit.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use nix::sys::stat::{Mode, umask};
use rusqlite::ErrorCode::{
    CannotOpen, DatabaseBusy, DatabaseCorrupt, DatabaseLocked, NotADatabase, ReadOnly,
};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};

use crate::base::walk::{Found, walk};
use crate::base::{archive, disk};
use crate::cell::Progress;

const SQLITE: &[u8; 16] = b"SQLite format 3\0";
const SIDE_FILES: [&str; 3] = ["-wal", "-shm", "-journal"];
/// The Gateway's own temporary files.
const TEMPORARY: &str = ".opencomb/tmp";

/// `left_out` hears of each file that it cannot read, with the reason.
pub fn pack_home(home: &Path, out: impl Write, left_out: Progress) -> Result<()> {
    let mut tar = tar::Builder::new(GzEncoder::new(BufWriter::new(out), Compression::fast()));
    let entries = fs::read_dir(home).with_context(|| format!("cannot read {}", home.display()))?;
    let mut names = entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.sort();
    let mut passed_over = HashSet::from([PathBuf::from(TEMPORARY)]);
    for name in names {
        walk(home, name, &mut |path, mut found| {
            if passed_over.contains(path) {
                return Ok(false);
            }
            if let Found::File(file, _) = &found
                && may_be_open(home, path, file)
                // One that SQLite cannot read goes as it is, with its side files.
                && let Some(copy) = snapshot(&home.join(path), file, left_out)?
            {
                passed_over.extend(SIDE_FILES.map(|end| with_ending(path, end)));
                found = copy;
            }
            let why_not = archive::append(&mut tar, path, found)
                .with_context(|| format!("cannot read {}", path.display()))?;
            why_not.iter().for_each(|why| left_out(&format!("{}: {why}", home.join(path).display())));
            Ok(true)
        })?;
    }
    Ok(tar.into_inner()?.finish()?.flush()?)
}

/// Into an empty home. `left_out` hears of each name that this file system refuses.
pub fn unpack_home(home: &Path, source: impl Read, left_out: Progress) -> Result<()> {
    // The home itself is closed to others, and its files keep their own modes.
    umask(Mode::empty());
    let (mut tar, mut made) = (tar::Archive::new(GzDecoder::new(source)), HashSet::from([PathBuf::new()]));
    for entry in tar.entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        ensure!(
            path.components().all(|part| matches!(part, Component::Normal(_))),
            "it holds {}, which no backup does",
            path.display()
        );
        // Only in a folder that it has made itself, so never through a link.
        let is_reachable = path.parent().is_some_and(|parent| made.contains(parent));
        match is_reachable.then(|| archive::write(&mut entry, &home.join(&path))) {
            Some(Ok(())) => made.extend(entry.header().entry_type().is_dir().then_some(path)),
            Some(Err(error)) if !archive::is_refused_name(&error) => {
                return Err(error).with_context(|| format!("cannot write {}", path.display()));
            }
            _ => left_out(&format!("{}: this file system refuses its name", home.join(path).display())),
        }
    }
    io::copy(&mut tar.into_inner().into_inner(), &mut io::sink())?;
    disk::sync_everything(&File::open(home)?)
}

/// Any other database may be a file of a repository, whose very bytes count.
fn may_be_open(home: &Path, path: &Path, file: &File) -> bool {
    let mut start = [0; SQLITE.len()];
    file.read_exact_at(&mut start, 0).is_ok()
        && start == *SQLITE
        && (path.starts_with(".openclaw")
            || SIDE_FILES.iter().any(|end| with_ending(&home.join(path), end).exists()))
}

/// Nothing, if SQLite cannot read it: it is damaged, or locked, or its writer was killed in a transaction.
fn snapshot(path: &Path, original: &File, left_out: Progress) -> Result<Option<Found>> {
    let (scratch, original) = (tempfile::tempdir()?, original.metadata()?);
    let copy = scratch.path().join("copy");
    let mut target = Connection::open(&copy)?;
    // All in one step, which is one transaction.
    let taken = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
        .and_then(|source| Backup::new(&source, &mut target)?.step(-1));
    drop(target);
    match taken.as_ref().map_err(rusqlite::Error::sqlite_error_code) {
        Ok(StepResult::Done) => {}
        Ok(_) | Err(Some(DatabaseBusy | DatabaseLocked)) => {
            let why =
                "a copy at one commit, since a program keeps it locked; it is saved as it was when read";
            left_out(&format!("{}: {why}", path.display()));
            return Ok(None);
        }
        Err(Some(DatabaseCorrupt | NotADatabase | ReadOnly | CannotOpen)) => return Ok(None),
        Err(_) => drop(taken.with_context(|| format!("cannot copy the database {}", path.display()))?),
    }
    let copy = File::open(copy)?;
    copy.set_permissions(original.permissions())?;
    let found = copy.metadata()?;
    Ok(Some(Found::File(copy, found)))
}

fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}
