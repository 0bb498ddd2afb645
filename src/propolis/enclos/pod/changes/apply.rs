//! Moves checked changes into a folder, which another launch may have changed meanwhile.
//! Each step starts from an open folder, so a link that is already there is replaced, never followed.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use nix::fcntl::{OFlag, openat};
use nix::sys::stat::Mode;

use crate::base::text;

/// Its owner can always change a folder, or a later change could not be made in it.
const OWNERS_RIGHTS: u32 = 0o700;

pub enum Change {
    Folder { mode: u32 },
    File { number: u64 },
    Link(PathBuf),
    Gone,
}

/// Gives the first path that could not be written, with the reason, and still writes the others. Doing it twice does no
/// harm, so a crash in the middle is mended by collecting again.
pub fn apply(changes: &[(PathBuf, Change)], files: &Path, folder: &Path) -> Result<Option<String>> {
    let open = |path: &Path| {
        Dir::open_ambient_dir(path, ambient_authority())
            .with_context(|| format!("cannot open {}", path.display()))
    };
    let (files, root) = (open(files)?, open(folder)?);
    let is_gone = |(_, change): &&(PathBuf, Change)| matches!(change, Change::Gone);
    // Removals come first, for a disk on which two names that differ by case are one.
    for (path, _) in changes.iter().filter(is_gone).rev() {
        let (parent, name) = split(path);
        if let Ok(parent) = parent.iter().try_fold(root.try_clone()?, |parent, name| enter(&parent, name)) {
            // A folder stays if it holds what the sender never saw.
            let _ = parent.remove_file(name).or_else(|_| parent.remove_dir(name));
        }
    }
    let (mut entered, mut spellings, mut failure) =
        ((Path::new(""), root.try_clone()?), Spellings::default(), None);
    for (path, change) in changes.iter().filter(|change| !is_gone(change)) {
        let (parent, name) = split(path);
        let mut write = || {
            if entered.0 != parent {
                entered =
                    (parent, parent.iter().try_fold(root.try_clone()?, |parent, name| make(&parent, name))?);
            }
            spellings.check(&entered.1, parent, name)?;
            put(change, &files, &entered.1, name)
        };
        if let Err(error) = write() {
            failure
                .get_or_insert_with(|| format!("{}: {error}", text::shorten(&path.to_string_lossy(), 100)));
        }
    }
    Ok(failure)
}

fn put(change: &Change, files: &Dir, parent: &Dir, name: &OsStr) -> io::Result<()> {
    match change {
        Change::Folder { mode } => make(parent, name)?
            .into_std_file()
            .set_permissions(Permissions::from_mode(mode & 0o777 | OWNERS_RIGHTS)),
        Change::File { number } => {
            if parent.symlink_metadata(name).is_ok_and(|found| found.is_dir()) {
                parent.remove_dir_all(name)?;
            }
            files.rename(number.to_string(), parent, name)
        }
        Change::Link(target) => remove(parent, name).and_then(|()| parent.symlink_contents(target, name)),
        Change::Gone => Ok(()),
    }
}

/// The names in each folder, as they are spelled.
#[derive(Default)]
struct Spellings<'a>(HashMap<&'a Path, HashSet<OsString>>);

impl<'a> Spellings<'a> {
    /// Fails if `name` would replace another, as `a` does `A` on a Mac.
    fn check(&mut self, folder: &Dir, path: &'a Path, name: &OsStr) -> io::Result<()> {
        let listed =
            || folder.entries().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
        let names = self.0.entry(path).or_insert_with(listed);
        if !names.contains(name) && folder.symlink_metadata(name).is_ok() {
            return Err(io::Error::other("this disk takes it for another name"));
        }
        names.insert(name.to_owned());
        Ok(())
    }
}

fn split(path: &Path) -> (&Path, &OsStr) {
    (path.parent().unwrap_or(Path::new("")), path.file_name().unwrap_or_default())
}

fn enter(parent: &Dir, name: &OsStr) -> io::Result<Dir> {
    let flags = OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC;
    let folder = File::from(openat(parent, name, flags, Mode::empty())?);
    let mode = folder.metadata()?.permissions().mode();
    if mode & OWNERS_RIGHTS != OWNERS_RIGHTS {
        folder.set_permissions(Permissions::from_mode(mode | OWNERS_RIGHTS))?;
    }
    Ok(Dir::from_std_file(folder))
}

fn make(parent: &Dir, name: &OsStr) -> io::Result<Dir> {
    if !parent.symlink_metadata(name).is_ok_and(|found| found.is_dir()) {
        remove(parent, name)?;
        parent.create_dir(name)?;
    }
    enter(parent, name)
}

fn remove(parent: &Dir, name: &OsStr) -> io::Result<()> {
    match parent.symlink_metadata(name) {
        Ok(found) if found.is_dir() => parent.remove_dir_all(name),
        Ok(_) => parent.remove_file(name),
        Err(_) => Ok(()),
    }
}
