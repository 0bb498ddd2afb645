//! The files that a client sends ahead of its mission. They vanish with the connection unless a mission takes them.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::model::mission::{self, Attachments, MissionFile, Repo};
use crate::protocol::{MissionAttach, Origin, Role};
use crate::ruche::IncomingFile;

const MOST_FILES: usize = 200;
/// With all their pieces, these stay within an employee's rate of requests.
const MOST_FILES_OF_EMPLOYEE: usize = 100;
const MOST_BYTES: u64 = 64 << 20;
const LARGEST_BUNDLE: u64 = 2 << 30;

const OUT_OF_ORDER: &str = "this piece does not follow the last; send each file whole, in order";

#[derive(Default)]
pub struct Uploads {
    files: Vec<(String, IncomingFile)>,
    bundle: Option<IncomingFile>,
    supplies: Option<IncomingFile>,
}

impl Uploads {
    /// Adds a piece to the last file, or starts a new one.
    pub fn add(
        mut self,
        folder: &Path,
        MissionAttach { path, offset, data, supplies }: MissionAttach,
        sender: Role,
    ) -> Result<Self> {
        let (most_files, advice) = match sender {
            Role::Employee => (MOST_FILES_OF_EMPLOYEE, "send fewer"),
            _ => (MOST_FILES, "use --repo for more"),
        };
        let piece = BASE64_STANDARD.decode(data).context("a file's data must be Base64")?;
        let Some(path) = path else {
            let (slot, what) = match supplies {
                true => (&mut self.supplies, "submodules and LFS content are"),
                false => (&mut self.bundle, "history is"),
            };
            let mut file = slot.take().map_or_else(|| IncomingFile::new(folder), Ok)?;
            ensure!(
                file.bytes + piece.len() as u64 <= LARGEST_BUNDLE,
                "the repository's {what} over 2 GiB; use a smaller one, or make it a project"
            );
            ensure!(file.bytes == offset, OUT_OF_ORDER);
            file.write_all(&piece)?;
            *slot = Some(file);
            return Ok(self);
        };
        if offset == 0 {
            mission::check_path(&path)?;
            ensure!(self.files.len() < most_files, "a mission carries at most {most_files} files; {advice}");
            let same = |other: &(String, _)| other.0.to_lowercase() == path.to_lowercase();
            ensure!(!self.files.iter().any(same), "two of the files are called `{path}`; rename one");
            self.files.push((path.clone(), IncomingFile::new(folder)?));
        }
        let total: u64 = self.files.iter().map(|(_, file)| file.bytes).sum();
        ensure!(
            total + piece.len() as u64 <= MOST_BYTES,
            "a mission's files are limited to {} MiB; {advice}",
            MOST_BYTES >> 20
        );
        let last = self.files.last_mut().filter(|(last, file)| *last == path && file.bytes == offset);
        last.context(OUT_OF_ORDER)?.1.write_all(&piece)?;
        Ok(self)
    }

    /// What the mission will say that it carries, and the files themselves, synced.
    pub fn into_cargo(self, origin: Option<Origin>) -> Result<(Attachments, Vec<IncomingFile>)> {
        ensure!(
            origin.is_some() == self.bundle.is_some() && (origin.is_some() || self.supplies.is_none()),
            "a repository needs both its bundle and its `repo`"
        );
        ensure!(
            origin.iter().all(|origin| mission::is_commit(&origin.base)),
            "`base` must be the full id of a commit"
        );
        let mission_file = |(path, file): &(String, IncomingFile)| MissionFile {
            path: path.clone(),
            bytes: file.bytes,
            executable: false,
            sha256: file.sha256(),
        };
        let repo = origin.zip(self.bundle.as_ref()).map(|(Origin { path, base, .. }, bundle)| Repo {
            path,
            base,
            sha256: bundle.sha256(),
            supplies: self.supplies.as_ref().map(IncomingFile::sha256),
        });
        let cargo = Attachments { files: self.files.iter().map(mission_file).collect(), repo, project: None };
        let arrivals: Vec<_> =
            self.files.into_iter().map(|(_, file)| file).chain(self.bundle).chain(self.supplies).collect();
        arrivals.iter().try_for_each(IncomingFile::sync)?;
        Ok((cargo, arrivals))
    }
}
