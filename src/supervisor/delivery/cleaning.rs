//! Removes the clone of a mission that needs no more decision. It hands in once more first, and keeps any clone that
//! holds something which the mission's branches and export lack.

use std::fs::{self, TryLockError};
use std::path::PathBuf;

use anyhow::Result;
use tokio::task::spawn_blocking;

use super::check::settings_of;
use crate::base::disk;
use crate::git::{Report, Step};
use crate::protocol::{LeftOut, Mission, Omission};
use crate::ruche::{Branches, Export, Layout, Ruche};
use crate::supervisor::clones::MissionClone;
use crate::supervisor::confinement::Confiner;

pub struct Cleaning {
    clone: Option<MissionClone>,
    handed_in: HandedIn,
    /// There while a hand-in has failed.
    survey: PathBuf,
    layout: Layout,
}

struct HandedIn {
    branches: Branches,
    export: Export,
    /// A project's set-up makes ignored files that are nobody's work.
    has_set_up: bool,
}

impl Cleaning {
    pub fn of(ruche: &Ruche, confiner: &Confiner, mission: &Mission) -> Result<Self> {
        let (results, id) = (ruche.results(), mission.id);
        Ok(Self {
            clone: MissionClone::of(ruche, confiner, &settings_of(ruche, &mission.bee), mission)?,
            handed_in: HandedIn {
                branches: results.branches(id)?,
                export: results.export(id)?,
                has_set_up: mission.project.is_some(),
            },
            survey: ruche.layout.survey(id),
            layout: ruche.layout.clone(),
        })
    }

    /// For a goal whose branch is about to move: a clone that stayed behind would hand in the undoing of that.
    /// Gives the folder that it was moved to, if it holds something that was not handed in.
    pub async fn remove_or_set_aside(self) -> Result<Option<PathBuf>> {
        let Some(folder) =
            self.clone.as_ref().map(|clone| clone.folder.clone()).filter(|folder| folder.exists())
        else {
            return Ok(None);
        };
        let aside =
            self.layout.removed(&format!("clone-{}", folder.file_name().unwrap_or_default().display()));
        if self.run().await.unwrap_or(false) || !folder.exists() {
            return Ok(None);
        }
        disk::private_folder(&aside)?;
        fs::rename(folder, &aside)?;
        Ok(Some(aside))
    }

    /// Says whether the clone is gone.
    pub async fn run(self) -> Result<bool> {
        let Some(clone) = self.clone else { return Ok(true) };
        // A shell holds it, and may yet write there. None opens on it from here on.
        let lock = clone.cleaning_lock();
        if lock.as_ref().is_some_and(|lock| matches!(lock.try_lock(), Err(TryLockError::WouldBlock))) {
            return Ok(false);
        }
        if clone.work().exists()
            && (self.survey.exists() || !self.handed_in.has_all_of(&clone.step(Step::HandIn).await?))
        {
            return Ok(false);
        }
        let remove = move || {
            // A `.git` that was set aside may hold commits which no hand-in could read.
            if clone.folder.join("old-git-1").exists() {
                return Ok(false);
            }
            // Moved first, so that a crash never leaves half a clone to hand in.
            let bin = self.layout.scratch_folder()?;
            for (name, folder) in [("clone", &clone.folder), ("lent", &clone.lent.0)] {
                if folder.exists() {
                    fs::rename(folder, bin.join(name))?;
                }
            }
            disk::remove_folder(&bin).map(|()| true)
        };
        spawn_blocking(remove).await?
    }
}

impl HandedIn {
    fn has_all_of(&self, report: &Report) -> bool {
        let mut found = report.branch.iter().chain(report.sides.iter().map(|(_, side)| side));
        report.refusal.is_none()
            && found.all(|found| self.branches.all().any(|stored| stored.tip == found.tip))
            && report.left_out.iter().all(|entry| self.can_spare(entry))
    }

    fn can_spare(&self, entry: &LeftOut) -> bool {
        let is_no_work = |entry: &LeftOut| {
            matches!(
                entry.reason,
                Omission::Environment
                    | Omission::Cache
                    | Omission::SpecialFile
                    | Omission::Worktree
                    | Omission::Link
            )
        };
        let is_exported =
            !self.export.left_out.iter().any(|other| !is_no_work(other) && other.overlaps(&entry.path))
                && (self.has_set_up || self.export.has_any_of(entry));
        is_no_work(entry) || entry.reason == Omission::Ignored && is_exported
    }
}
