//! Copies a repository's instruction files and skills from where Git's job left them.
//! That job has read others' objects, so its paths and sizes are checked again.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cap_std::fs::Dir;

use crate::git::instructions::{CopiedFile, MOST_BYTES, MOST_FILES};
use crate::model::mission::check_path;

pub fn copy(files: &[CopiedFile], transit: &Path, into: &Path) -> Result<()> {
    ensure!(fs::symlink_metadata(transit)?.is_dir(), "{} is not a folder", transit.display());
    ensure!(files.len() <= MOST_FILES, "Git left over {MOST_FILES} files of instructions");
    let (transit, mut bytes) = (Dir::open_ambient_dir(transit, cap_std::ambient_authority())?, 0);
    for (index, CopiedFile { path, executable }) in files.iter().enumerate() {
        check_path(path)?;
        let (name, target) = (CopiedFile::transit_name(index), into.join(path));
        let found = transit.symlink_metadata(&name)?;
        bytes += found.len();
        ensure!(found.is_file() && bytes <= MOST_BYTES as u64, "Git left no plain file for {path}");
        fs::create_dir_all(target.parent().context("a file has no folder")?)?;
        let mode = if *executable { 0o755 } else { 0o644 };
        // On a Mac, two paths that differ only in case are one file.
        let mut copy = File::options().write(true).create(true).truncate(true).mode(mode).open(target)?;
        io::copy(&mut transit.open(&name)?, &mut copy)?;
    }
    Ok(())
}
