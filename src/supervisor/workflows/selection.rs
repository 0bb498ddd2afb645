//! Which release is selected, which are kept, and the copies in the run folder that Cells read.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::host;
use crate::protocol::{Release, ReleaseState};
use crate::supervisor::access::Person;
use crate::supervisor::core::Core;
use crate::workflow::{self, Draft};

pub(super) fn label(release: &Release) -> String {
    workflow::label(&release.version, &release.sha256)
}

impl Core {
    pub fn select_release(&self, version: &str, person: &Person) -> Result<Release> {
        let release = self.ruche.release(version)?;
        self.check_and_publish(&release)?;
        self.ruche.select(&release)?;
        tracing::info!(release = label(&release), by = person.principal(), "selected");
        self.ruche.release(version)
    }

    pub fn roll_back(&self, to: Option<&str>, person: &Person) -> Result<Release> {
        let previous = self.ruche.release_in(ReleaseState::Previous)?;
        let previous = previous
            .context("there is no earlier selection to go back to; use `opencomb workflow select VERSION`")?;
        ensure!(
            to.is_none_or(|to| to == previous.version),
            "a rollback now leads to {}; look again",
            previous.version
        );
        self.check_and_publish(&previous)?;
        self.ruche.undo_selection()?;
        tracing::info!(release = label(&previous), by = person.principal(), "rolled back");
        self.ruche.release(&previous.version)
    }

    pub fn collect_releases(&self, only: Option<&[String]>, person: &Person) -> Result<Vec<Release>> {
        // A Cell whose record cannot be read may well be running.
        if self.folder.is_shared()
            && let (cells, problems) = host::cells()
            && problems.is_empty()
        {
            self.ruche
                .unpin_cells_other_than(&cells.into_iter().map(|cell| cell.name).collect::<Vec<_>>())?;
        }
        let mut unused = self.ruche.releases()?;
        unused.retain(|release| {
            release.state == ReleaseState::Unused && only.is_none_or(|only| only.contains(&release.version))
        });
        self.ruche.collect(&unused)?;
        tracing::info!(releases = unused.len(), by = person.principal(), "collected");
        self.sweep_releases(true)?;
        Ok(unused)
    }

    /// Finishes what a crash cut short, and puts back what a reboot took from the run folder.
    pub fn recover_releases(&self) -> Result<()> {
        if let Err(error) = self.sweep_releases(false) {
            tracing::error!("{error:#}");
        }
        self.publish_releases()
    }

    /// Makes sure of each release that somebody is on. A damaged one raises an alert, and stops nothing else.
    pub(super) fn publish_releases(&self) -> Result<()> {
        for release in
            self.ruche.releases()?.iter().filter(|release| release.selected || !release.used_by.is_empty())
        {
            if let Err(error) = self.check_and_publish(release) {
                let next_step =
                    "Find out what changed it. Then admit its folder again, or select another release.";
                self.ruche.raise(
                    &format!("release {}", release.version),
                    &format!("{error:#}"),
                    next_step,
                )?;
            }
        }
        Ok(())
    }

    pub(super) fn published(&self) -> PathBuf {
        self.folder.path.join("workflows")
    }

    /// A copy that is whole is left alone, since a Gateway may be reading it.
    pub(super) fn check_and_publish(&self, release: &Release) -> Result<()> {
        let admitted = self.ruche.open_release(release)?;
        let (files, shelf) = (admitted.files()?, self.published());
        let folder = shelf.join(label(release));
        if !self.folder.is_shared() || admitted.manifest.read(&folder).is_ok() {
            return Ok(());
        }
        fs::create_dir_all(&shelf)?;
        fs::set_permissions(&shelf, Permissions::from_mode(0o755))?;
        Draft::write(&files, &shelf, false)?.put(&folder)
    }

    fn sweep_releases(&self, keep_drafts: bool) -> Result<()> {
        let labels: Vec<_> = self.ruche.releases()?.iter().map(label).collect();
        Draft::sweep(&self.published(), |name| labels.iter().any(|label| label == name))?;
        self.ruche.sweep_releases(keep_drafts)
    }
}
