//! The copies of releases in the run folder, which Cells read.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::Result;

use crate::model::alert_subject::AlertSubject;
use crate::protocol::Release;
use crate::ruche::{Ruche, is_host_failure};
use crate::supervisor::confinement::RunFolder;
use crate::supervisor::events::{Fact, NewAlert};
use crate::supervisor::mailbox::Mailbox;
use crate::workflow::{self, Draft};

pub fn label(release: &Release) -> String {
    workflow::label(&release.version, &release.sha256)
}

/// Finishes what a crash cut short, and puts back what a reboot took from the run folder.
pub fn recover_releases(ruche: &Ruche, folder: &RunFolder, mailbox: &Mailbox) -> Result<()> {
    if let Err(error) = sweep_releases(ruche, folder, false) {
        tracing::error!("{error:#}");
    }
    publish_releases(ruche, folder, mailbox)
}

/// Makes sure of each release that somebody is on. A damaged one raises an alert, and stops nothing else.
pub fn publish_releases(ruche: &Ruche, folder: &RunFolder, mailbox: &Mailbox) -> Result<()> {
    for release in
        ruche.releases().list()?.iter().filter(|release| release.selected || !release.used_by.is_empty())
    {
        if let Err(error) = check_and_publish(ruche, folder, release) {
            let next_step = match is_host_failure(&error) {
                true => "Repair that, or select another release.",
                false => "Find out what changed it. Then admit its folder again, or select another release.",
            };
            let subject = AlertSubject::Release(release.version.clone());
            mailbox.record(Fact::Alert(NewAlert::critical(subject, format!("{error:#}"), next_step)));
        }
    }
    Ok(())
}

pub fn published(folder: &RunFolder) -> PathBuf {
    folder.path.join("workflows")
}

/// A copy that is whole is left alone, since a Gateway may be reading it.
pub fn check_and_publish(ruche: &Ruche, folder: &RunFolder, release: &Release) -> Result<()> {
    let admitted = ruche.releases().open(release)?;
    let (mut files, releases_folder) = (admitted.files()?, published(folder));
    let copy = releases_folder.join(label(release));
    if !folder.is_shared() || admitted.manifest.marked(&mut files).read(&copy).is_ok() {
        return Ok(());
    }
    fs::create_dir_all(&releases_folder)?;
    fs::set_permissions(&releases_folder, Permissions::from_mode(0o755))?;
    Draft::write(&files, &releases_folder, false)?.put(&copy)
}

pub fn sweep_releases(ruche: &Ruche, folder: &RunFolder, keep_drafts: bool) -> Result<()> {
    let labels: Vec<_> = ruche.releases().list()?.iter().map(label).collect();
    Draft::sweep(&published(folder), |name| labels.iter().any(|label| label == name))?;
    ruche.releases().sweep(keep_drafts)
}
