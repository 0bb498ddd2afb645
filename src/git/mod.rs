//! A mission's clone, and the hand-in of what a bee did there. Those run inside an enclos, as `opencomb enclos-git`;
//! `forge` runs in the supervisor.
//! It never runs Git on the bee's `.git`: that folder is read as data, so no hook or setting of the bee's can run.

mod bee_git;
mod checkout;
mod command;
#[allow(dead_code, unused_imports)]
pub mod forge;
mod hand_in;
mod job;
mod mirror;
mod sides;
mod snapshot;
#[cfg(test)]
mod tests;
mod walk;

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

pub use job::{BASE_BUNDLE, COMMAND, Job, MIRROR, Packed, Report, Step, TRANSIT, WORK};

use self::mirror::Mirror;

/// Does a job in `folder`, which holds the mission's clone and its mirror. Any job can be cut and run again.
pub fn run(job: &Job, folder: &Path) -> Result<Report> {
    // The job of a supervisor that was killed may not have ended yet.
    let lock = File::open(folder)?;
    lock.lock().context("cannot lock the mission's clone")?;
    fs::create_dir_all(folder.join(TRANSIT))?;
    let mirror = Mirror::open(job, folder)?;
    match job.step {
        Step::Prepare => checkout::prepare(&mirror, &folder.join(WORK)).map(|()| Report::default()),
        Step::HandIn => hand_in::gather(&mirror, &folder.join(WORK))?.pack(&mirror),
    }
}
