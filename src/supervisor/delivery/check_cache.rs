//! The HOME that checks start from, with the packages that the set-up fetched into it.
//! Only the project's own commits ever run in it: a check gets a copy, so no bee's code writes what another check reads.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::base::disk;
use crate::model::teinte::Teinte;

const FORMAT: u32 = 1;
const FRESH_FOR: SignedDuration = SignedDuration::from_hours(24);
/// Both share the blocks of the files, where the file system can.
const COPY: [&str; 2] = if cfg!(target_os = "macos") { ["-Rp", "-c"] } else { ["-Rp", "--reflink=auto"] };

#[derive(Clone)]
pub struct CheckCache {
    pub folder: PathBuf,
    /// Of the project's settings.
    pub revision: u32,
}

#[derive(Serialize, Deserialize)]
struct Label {
    format: u32,
    revision: u32,
    filled: Timestamp,
    teinte: Teinte,
}

impl CheckCache {
    pub fn is_fresh(&self) -> bool {
        let is_recent = |label: &Label| label.filled.duration_until(Timestamp::now()).abs() < FRESH_FOR;
        self.label().is_some_and(|label| label.revision == self.revision && is_recent(&label))
    }

    /// Makes `home` a copy of it, or an empty folder. Gives the mark of what that holds.
    pub fn copy_to(&self, home: &Path) -> Result<Teinte> {
        let _lock = self.lock()?;
        let Some(label) = self.label() else { return disk::private_folder(home).map(|()| Teinte::NONE) };
        let copied = Command::new("/bin/cp").args(COPY).arg(self.folder.join("home")).arg(home).output()?;
        let complaint = String::from_utf8_lossy(&copied.stderr);
        ensure!(
            copied.status.success(),
            "cannot copy {}; remove it: {}",
            self.folder.display(),
            complaint.lines().next().unwrap_or_default()
        );
        Ok(label.teinte)
    }

    pub fn replace_with(&self, home: &Path, teinte: Teinte) -> Result<()> {
        let _lock = self.lock()?;
        let _ = fs::remove_file(self.folder.join("label.json"));
        disk::remove_folder(&self.folder.join("home"))?;
        fs::rename(home, self.folder.join("home"))?;
        let label = Label { format: FORMAT, revision: self.revision, filled: Timestamp::now(), teinte };
        disk::write(&self.folder.join("label.json"), &serde_json::to_vec(&label)?, 0o600)
    }

    fn label(&self) -> Option<Label> {
        let label: Label = serde_json::from_slice(&fs::read(self.folder.join("label.json")).ok()?).ok()?;
        (label.format == FORMAT).then_some(label)
    }

    fn lock(&self) -> Result<File> {
        disk::private_folder(&self.folder)?;
        let folder = File::open(&self.folder)?;
        Ok(folder.lock().map(|()| folder)?)
    }
}
