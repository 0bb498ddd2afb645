//! The folder that a clone borrows from, read-only: a project's objects and tags, submodules' commits, and LFS content.
//! It is at the same path in every enclos and on the host. It holds no work, so it can always be made again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::disk;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lent(pub PathBuf);

impl Lent {
    /// A project's. A mission with `--repo` has its own copy instead.
    pub fn objects(&self) -> PathBuf {
        self.0.join("objects")
    }

    /// The tags and the project's branch, in the form of Git's `packed-refs`.
    pub fn refs(&self) -> PathBuf {
        self.0.join("refs")
    }

    /// The objects of all the submodules.
    pub fn modules(&self) -> PathBuf {
        self.0.join("modules")
    }

    /// The submodules' commits whose parents are not there.
    pub fn shallow(&self) -> PathBuf {
        self.0.join("shallow")
    }

    /// Each file under its SHA-256. It is there, even empty, if the repository uses LFS.
    pub fn lfs(&self) -> PathBuf {
        self.0.join("lfs")
    }

    /// Written last, with the commits that it was filled for.
    pub fn filled(&self) -> PathBuf {
        self.0.join("filled")
    }

    /// Makes a Git folder borrow from those of `folders` that are there.
    pub fn lend(git_folder: &Path, folders: &[PathBuf]) -> Result<()> {
        let present = folders.iter().filter(|folder| folder.exists());
        let list: String = present.map(|folder| quoted(folder) + "\n").collect();
        let (info, alternates) =
            (git_folder.join("objects/info"), git_folder.join("objects/info/alternates"));
        if !list.is_empty() && fs::read_to_string(&alternates).ok().as_ref() != Some(&list) {
            fs::create_dir_all(info)?;
            disk::write(&alternates, list.as_bytes(), 0o644)?;
        }
        Ok(())
    }

    /// Writes all of it as a tar archive.
    pub fn pack(&self, into: impl Write) -> Result<()> {
        let mut archive = tar::Builder::new(into);
        // A file with holes would get a kind of entry that is not taken.
        archive.sparse(false);
        archive.append_dir_all("", &self.0)?;
        Ok(archive.finish()?)
    }

    /// Takes only plain files, and only under the names that `pack` gives.
    pub fn unpack_once(&self, open: impl FnOnce() -> Result<File>) -> Result<()> {
        if self.filled().exists() {
            return Ok(());
        }
        disk::private_folder(&self.0)?;
        for entry in tar::Archive::new(open()?).entries()? {
            let mut entry = entry?;
            let name = String::from_utf8(entry.path_bytes().into_owned())?;
            if name.trim_end_matches('/') == "lfs" {
                fs::create_dir_all(self.lfs())?;
            }
            if !entry.header().entry_type().is_file() {
                continue;
            }
            let file = name.strip_prefix("lfs/").or(name.strip_prefix("modules/pack/"));
            let is_plain = |file: &str| !file.starts_with('.') && !file.contains('/');
            ensure!(
                name == "shallow" || file.is_some_and(is_plain),
                "the archive of submodules holds `{name}`"
            );
            let path = self.0.join(&name);
            fs::create_dir_all(path.parent().context("a file has no folder")?)?;
            io::copy(&mut entry, &mut File::create(path)?)?;
        }
        disk::write(&self.filled(), b"", 0o644)
    }
}

/// Gives `folder` a file that is never changed, without a copy where the disk allows.
pub fn link(file: &Path, folder: &Path) -> Result<()> {
    let target = folder.join(file.file_name().context("a file has no name")?);
    if target.exists() {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    if fs::hard_link(file, &target).is_err() {
        let mut copy = tempfile::NamedTempFile::new_in(folder)?;
        io::copy(&mut File::open(file)?, &mut copy)?;
        copy.persist(target)?;
    }
    Ok(())
}

/// In a list of folders, Git would split an unquoted one at a colon. Other programs that read the list know no quotes.
pub fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    match path.contains([':', '"', '\n']) {
        true => format!("\"{}\"", escaped(&path)),
        false => path.into_owned(),
    }
}

/// As Git reads a text between double quotes.
pub fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
}
