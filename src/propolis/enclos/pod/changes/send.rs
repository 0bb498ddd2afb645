//! Lists a folder, and writes what differs from an earlier listing.
//! Pipes and sockets are passed over, and two names of one file become two files.

use std::collections::BTreeMap;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::format::{self, Hashed, Head};
use crate::base::walk::{Found, walk};

#[derive(Clone, Default)]
pub struct Listing(BTreeMap<PathBuf, Stamp>);

#[derive(Clone, PartialEq)]
enum Stamp {
    Folder {
        mode: u32,
    },
    /// No program can set the time of change.
    File {
        inode: u64,
        bytes: u64,
        written: (i64, i64),
        changed: (i64, i64),
    },
    Link(PathBuf),
}

impl Listing {
    pub(super) fn agrees_with(&self, other: &Self, path: &Path) -> bool {
        self.0.get(path) == other.0.get(path)
    }
}

impl Stamp {
    fn of(found: &Found) -> Option<Self> {
        Some(match found {
            Found::Folder(found) => Self::Folder { mode: mode(found) },
            Found::File(_, found) => Self::File {
                inode: found.ino(),
                bytes: found.len(),
                written: (found.mtime(), found.mtime_nsec()),
                changed: (found.ctime(), found.ctime_nsec()),
            },
            Found::Link(target) => Self::Link(target.clone()),
            Found::Unreadable(_) => return None,
        })
    }
}

pub fn list(folder: &Path) -> Result<Listing> {
    let mut listing = BTreeMap::new();
    each_in(folder, |path, found| {
        listing.extend(Stamp::of(&found).map(|stamp| (path.to_owned(), stamp)));
        Ok(true)
    })?;
    Ok(Listing(listing))
}

/// Gives the listing that the receiver's folder will match.
pub fn send(folder: &Path, Listing(before): &Listing, stream: impl Write) -> Result<Listing> {
    let mut out = Hashed::new(BufWriter::with_capacity(1 << 16, stream));
    let (mut now, mut count) = (BTreeMap::new(), 0);
    each_in(folder, |path, found| {
        let Some(stamp) = Stamp::of(&found).filter(|_| format::fits(path)) else {
            let why =
                if let Found::Unreadable(why) = found { why } else { "its path is too long".to_owned() };
            out.write_head(&Head::Skipped(why))?;
            out.write_path(path.ancestors().find(|path| format::fits(path)).unwrap_or(path))?;
            count += 1;
            // What could not be read has not gone.
            let under = before.range(path.to_owned()..).take_while(|(known, _)| known.starts_with(path));
            now.extend(under.map(|(known, stamp)| (known.clone(), stamp.clone())));
            return Ok(false);
        };
        if before.get(path) != Some(&stamp) {
            write_entry(&mut out, path, found)?;
            count += 1;
        }
        now.insert(path.to_owned(), stamp);
        Ok(true)
    })?;
    for path in before.keys().filter(|path| !now.contains_key(*path)) {
        out.write_head(&Head::Gone)?;
        out.write_path(path)?;
        count += 1;
    }
    out.write_head(&Head::End { count })?;
    let digest = out.digest();
    out.write_all(&digest)?;
    out.flush()?;
    Ok(Listing(now))
}

/// A bee can take its own rights to a file away. Nothing may be running in the folder.
pub fn make_readable(top: &Path) {
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let Some(found) = entry.metadata().ok().filter(|found| found.is_dir() || found.is_file()) else {
                continue;
            };
            let needed = if found.is_dir() { 0o500 } else { 0o400 };
            if found.mode() & needed != needed {
                let _ = fs::set_permissions(entry.path(), Permissions::from_mode(mode(&found) | needed));
            }
            folders.extend(found.is_dir().then(|| entry.path()));
        }
    }
}

fn write_entry(out: &mut Hashed<impl Write>, path: &Path, found: Found) -> Result<()> {
    match found {
        Found::Folder(found) => {
            out.write_head(&Head::Folder { mode: mode(&found) })?;
            out.write_path(path)
        }
        Found::File(file, found) => {
            let written = (found.mtime(), found.mtime_nsec().try_into()?);
            out.write_head(&Head::File { mode: mode(&found), bytes: found.len(), written })?;
            out.write_path(path)?;
            // Its size is written first, and it may shrink or grow meanwhile.
            Ok(io::copy(&mut file.chain(io::repeat(0)).take(found.len()), out).map(drop)?)
        }
        Found::Link(target) => {
            out.write_head(&Head::Link)?;
            out.write_path(path)?;
            out.write_path(&target)
        }
        Found::Unreadable(_) => Ok(()),
    }
}

/// With paths from `folder`, which is itself left out.
fn each_in(folder: &Path, mut each: impl FnMut(&Path, Found) -> Result<bool>) -> Result<()> {
    let unreadable = || format!("cannot open {}", folder.display());
    let folder = folder.canonicalize().with_context(unreadable)?;
    let (parent, name) = folder.parent().zip(folder.file_name()).with_context(unreadable)?;
    walk(parent, name, &mut |path, found| match (path.strip_prefix(name)?, found) {
        (path, found) if path != Path::new("") => each(path, found),
        (_, found) => matches!(found, Found::Folder(_)).then_some(true).with_context(unreadable),
    })
}

fn mode(found: &Metadata) -> u32 {
    found.mode() & 0o777
}
