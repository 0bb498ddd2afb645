//! Walks a tree that its owner may be changing. Each step starts from an open folder, and no link is ever followed.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cap_std::fs::Dir;
use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag, openat, readlinkat};
use nix::libc::{S_IFDIR, S_IFLNK, S_IFMT, S_IFREG};
use nix::sys::stat::{Mode, fstatat};

/// Each level holds a descriptor, and macOS starts with 256.
const DEEPEST: usize = 100;

pub enum Found {
    Folder(Metadata),
    File(File, Metadata),
    Link(PathBuf),
    Unreadable(String),
}

/// A folder comes before what it holds, and is entered if `each` says so. Pipes and sockets are passed over.
pub fn walk(
    root: &Path,
    name: impl AsRef<Path>,
    each: &mut dyn FnMut(&Path, Found) -> Result<bool>,
) -> Result<()> {
    step(&Dir::open_ambient_dir(root, cap_std::ambient_authority())?, name.as_ref(), each)
}

fn step(parent: &Dir, path: &Path, each: &mut dyn FnMut(&Path, Found) -> Result<bool>) -> Result<()> {
    let (file, metadata) = match look(parent, path.file_name().unwrap_or_default()) {
        Ok(Some(Found::File(file, metadata))) if metadata.is_dir() => (file, metadata),
        Ok(Some(found)) => return each(path, found).map(drop),
        // It has gone since its folder was listed.
        Ok(None) | Err(Errno::ENOENT) => return Ok(()),
        Err(error) => return each(path, Found::Unreadable(error.desc().to_lowercase())).map(drop),
    };
    if path.iter().count() > DEEPEST {
        return each(path, Found::Unreadable(format!("it is over {DEEPEST} folders deep"))).map(drop);
    }
    let folder = Dir::from_std_file(file);
    let listed = folder.entries().and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<_> = match listed {
        Ok(names) => names,
        Err(error) => return each(path, Found::Unreadable(error.to_string())).map(drop),
    };
    names.sort();
    if each(path, Found::Folder(metadata))? {
        names.iter().try_for_each(|name| step(&folder, &path.join(name), each))?;
    }
    Ok(())
}

fn look(parent: &Dir, name: &OsStr) -> nix::Result<Option<Found>> {
    match fstatat(parent, name, AtFlags::AT_SYMLINK_NOFOLLOW)?.st_mode & S_IFMT {
        S_IFLNK => Ok(Some(Found::Link(readlinkat(parent, name)?.into()))),
        S_IFDIR | S_IFREG => {
            // A link or a pipe may have taken its place since.
            let flags = OFlag::O_RDONLY | OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC;
            let file = File::from(openat(parent, name, flags, Mode::empty())?);
            let metadata = file.metadata().map_err(|_| Errno::EIO)?;
            Ok((metadata.is_dir() || metadata.is_file()).then_some(Found::File(file, metadata)))
        }
        _ => Ok(None),
    }
}
