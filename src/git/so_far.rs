//! What a hand-in would give now, while the bee is still at work.
//! It works on a copy of the mirror, and only reads the bee's clone, so it takes no lock and changes no index there.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

use super::job::{Report, SO_FAR_DIFF};
use super::lent::Lent;
use super::mirror::Mirror;
use super::{diff, hand_in};

/// A file that the bee removes or rewrites as it is being read makes Git fail.
const TRIES: usize = 4;

/// All but its objects, which the copy borrows.
pub fn copy_mirror(original: &Path, copy: &Path) -> Result<()> {
    copy_folder(original, copy, &["objects", "lfs"])?;
    Ok(fs::create_dir_all(copy.join("objects/pack"))?)
}

pub fn write(copy: &Mirror, original: &Path, work: &Path) -> Result<Report> {
    // The original borrows what is lent in its turn.
    Lent::lend(&copy.path, &[original.join("objects")])?;
    let mut gathered = hand_in::read(copy, work);
    for _ in 1..TRIES {
        gathered = gathered.or_else(|_| hand_in::read(copy, work));
    }
    let tip = gathered.context("cannot read the bee's clone while it works; try again")?.tip;
    let from = diff::start(copy, &copy.base, &tip)?;
    let so_far = diff::write(copy, SO_FAR_DIFF, &diff::log(copy, &tip, None)?, &from, &tip)?;
    Ok(Report { so_far: Some(so_far), ..Report::default() })
}

/// Each file keeps its time, by which Git tells whether its index can be trusted.
fn copy_folder(from: &Path, to: &Path, but: &[&str]) -> Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (found, target) = (entry.metadata()?, to.join(entry.file_name()));
        if found.is_file() {
            fs::copy(entry.path(), &target)?;
            File::open(target)?.set_modified(found.modified()?)?;
        } else if found.is_dir() && !but.iter().any(|name| entry.file_name() == *name) {
            copy_folder(&entry.path(), &target, &[])?;
        }
    }
    Ok(())
}
