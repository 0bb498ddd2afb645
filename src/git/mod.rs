//! Git. At this level, a mission's clone and the hand-in of what a bee did there, which run inside an enclos as
//! `opencomb enclos-git`. `project` and `forge` are the supervisor's side, on the host.
//! Nothing here runs Git on the bee's `.git`: that folder is read as data, so no hook or setting of the bee's can run.

mod bee_git;
mod checkout;
mod clone_folder;
mod command;
mod diff;
pub mod forge;
mod hand_in;
pub mod instructions;
mod job;
mod lent;
pub mod lfs;
pub mod lfs_filter;
mod listing;
mod merge;
mod mirror;
mod pack;
pub mod project;
mod set_up;
mod sides;
mod snapshot;
mod so_far;
mod submodules;
#[cfg(test)]
mod tests;
mod trailers;
mod walk;

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

pub use job::{
    BASE_BUNDLE, CATCHING_UP, COMMAND, Job, MIRROR, Packed, ProjectJob, Report, SETTING_UP, SO_FAR_DIFF,
    Step, TRANSIT, WORK,
};
pub use lent::{Lent, link};
pub use merge::in_short;
pub use mirror::{user_email, user_name};

use self::mirror::Mirror;

/// Does a job in `folder`, which holds the mission's clone and its mirror. Any job can be cut and run again.
pub fn run(job: &Job, folder: &Path) -> Result<Report> {
    // The job of a supervisor that was killed may not have ended yet.
    let lock = File::open(folder)?;
    lock.lock().context("cannot lock the mission's clone")?;
    fs::create_dir_all(folder.join(TRANSIT))?;
    if let Step::SoFar { clones, .. } = &job.step {
        so_far::copy_mirror(&clones.join(MIRROR), &folder.join(MIRROR))?;
    }
    let mirror = Mirror::open(job, folder)?;
    if matches!(job.step, Step::Prepare | Step::HandIn) {
        checkout::undo_cut_catch_up(&mirror, &folder.join(WORK))?;
    }
    match &job.step {
        Step::Prepare => checkout::prepare(&mirror, &folder.join(WORK)).map(|()| Report::default()),
        Step::NoteSetUp => set_up::note(&mirror, &folder.join(WORK)).map(|()| Report::default()),
        Step::CatchUp => checkout::catch_up(&mirror, &folder.join(WORK))
            .map(|conflicts| Report { conflicts, ..Report::default() }),
        Step::ReadInstructions { commit, conventions } => {
            let instructions = instructions::read(&mirror.git, commit, conventions, &mirror.transit)?;
            Ok(Report { instructions, ..Report::default() })
        }
        Step::HandIn => hand_in::gather(&mirror, &folder.join(WORK))?.pack(&mirror),
        Step::SoFar { clones, work } => so_far::write(&mirror, &clones.join(MIRROR), work),
        Step::Pack { tip } => {
            mirror.git.text(&["update-ref", &format!("refs/heads/{}", mirror.branch), tip])?;
            let branch = pack::pack(&mirror, &mirror.branch, tip, &mirror.path)?;
            Ok(Report { branch: Some(branch), ..Report::default() })
        }
    }
}
