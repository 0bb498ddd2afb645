//! Whole-file reads and writes that survive a crash.
//! A reader never sees half a file, and no read is unbounded.

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};

use crate::base::text;

/// How the name of a file starts until it is whole.
pub const DRAFT: &str = ".draft-";

/// Puts `bytes` at `path` atomically, synced with its folder.
pub fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let replace = || -> Result<()> {
        let folder = path.parent().context("it has no folder")?;
        let mut draft = tempfile::Builder::new().prefix(DRAFT).tempfile_in(folder)?;
        draft.as_file_mut().write_all(bytes)?;
        draft.as_file().set_permissions(Permissions::from_mode(mode))?;
        draft.as_file().sync_all()?;
        draft.persist(path).map_err(|failure| failure.error)?;
        Ok(File::open(folder)?.sync_all()?)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// Makes a folder, and its missing parents, that only this user can enter.
pub fn private_folder(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let make = || -> Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        Ok(File::open(path.join(".."))?.sync_all()?)
    };
    make().with_context(|| format!("cannot make the folder {}", path.display()))
}

/// Removes a folder that may already be gone, even with read-only folders in it, such as Go's cache has.
pub fn remove_folder(path: &Path) -> Result<()> {
    let removed = fs::remove_dir_all(path).or_else(|error| match error.kind() {
        std::io::ErrorKind::PermissionDenied => {
            make_writable(path);
            fs::remove_dir_all(path)
        }
        _ => Err(error),
    });
    match removed {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot remove {}", path.display()))
        }
        _ => Ok(()),
    }
}

fn make_writable(top: &Path) {
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        if folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            let _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
            folders.extend(fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
}

/// The room that these folders take, or as much of it as was seen by `deadline`. It follows no link.
pub fn usage(folders: &[PathBuf], deadline: Option<Instant>) -> u64 {
    let (mut folders, mut linked, mut bytes) = (folders.to_vec(), HashSet::new(), 0);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if deadline.is_some_and(|deadline| deadline < Instant::now()) {
                return bytes;
            }
            let Ok(found) = entry.metadata() else { continue };
            folders.extend(found.is_dir().then(|| entry.path()));
            if found.is_dir() || found.nlink() == 1 || linked.insert(found.ino()) {
                bytes += found.blocks() * 512;
            }
        }
    }
    bytes
}

/// Many files are slow to add up, so whoever watches a folder waits far longer than its last look `took`.
pub fn pause_after_usage(took: Duration) -> Duration {
    Duration::from_secs(1).max(took * 20)
}

/// Empty at the end of the file.
pub fn read_piece(file: &File, offset: u64, length: usize) -> Result<Vec<u8>> {
    let mut piece = vec![0; length.min(file.metadata()?.len().saturating_sub(offset) as usize)];
    file.read_exact_at(&mut piece, offset)?;
    Ok(piece)
}

/// UTF-8 text of at most `limit` bytes, exactly as it is stored.
pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    File::open(path)
        .map_err(Into::into)
        .and_then(|file| read_stream(file, limit))
        .with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_stream(source: impl Read, limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= limit,
        "it is over the limit of {} bytes; shorten it",
        text::grouped(limit as u64)
    );
    String::from_utf8(bytes).map_err(|error| {
        anyhow!("it is not UTF-8 text (see byte {}); save it as UTF-8", error.utf8_error().valid_up_to())
    })
}

/// Once, which is far quicker than file by file.
#[cfg(target_os = "linux")]
pub fn sync_everything(folder: &File) -> Result<()> {
    Ok(nix::unistd::syncfs(folder)?)
}

#[cfg(target_os = "macos")]
pub fn sync_everything(folder: &File) -> Result<()> {
    nix::unistd::sync();
    // Only this reaches the drive.
    Ok(folder.sync_all()?)
}
