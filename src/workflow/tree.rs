//! A release as a folder. One appears whole or not at all, and a copy holds only bytes whose hash was checked.

use std::collections::HashSet;
use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nix::libc;
use tempfile::TempDir;
use unicode_normalization::UnicodeNormalization;

use super::bundle::{self, Bundle};
use super::manifest::Manifest;
use crate::model::sceau;

const DRAFT: &str = ".draft-";

impl Manifest {
    /// The files in `folder`, if they are exactly this release's.
    pub fn read(&self, folder: &Path) -> Result<Bundle> {
        let mut bundle = Bundle::default();
        for item in &self.files {
            let (content, executable) = read_file(&folder.join(&item.path), item.bytes)
                .with_context(|| format!("cannot read {}", item.path))?;
            ensure!(
                sceau::sha256(&content) == item.sha256 && executable == item.executable,
                "{} was changed",
                item.path
            );
            bundle.files.insert(item.path.clone(), bundle::File { content, executable });
        }
        let mut folders = vec![String::new()];
        while let Some(prefix) = folders.pop() {
            for entry in fs::read_dir(folder.join(&prefix))? {
                let entry = entry?;
                let path: String = format!("{prefix}{}", entry.file_name().display()).nfc().collect();
                if entry.file_type()?.is_dir() {
                    folders.push(path + "/");
                } else {
                    // The Finder leaves this one in any folder that it shows.
                    ensure!(
                        bundle.files.contains_key(&path) || entry.file_name() == ".DS_Store",
                        "{path} was added"
                    );
                }
            }
        }
        Ok(bundle)
    }
}

/// A release's folder, beside where it will go. Dropping it leaves nothing.
pub struct Draft {
    holder: TempDir,
    durable: bool,
}

impl Draft {
    /// The files are read-only, for anyone who can enter `releases_folder`. A `durable` one survives a power cut.
    pub fn write(bundle: &Bundle, releases_folder: &Path, durable: bool) -> Result<Self> {
        let write = || -> Result<Self> {
            let draft =
                Self { holder: tempfile::Builder::new().prefix(DRAFT).tempdir_in(releases_folder)?, durable };
            let (root, mut folders) = (draft.root(), HashSet::new());
            for (path, bundle::File { content, executable }) in &bundle.files {
                let path = root.join(path);
                fs::create_dir_all(path.parent().context("a file has no folder")?)?;
                folders.extend(
                    path.ancestors()
                        .skip(1)
                        .take_while(|folder| folder.starts_with(&root))
                        .map(Path::to_owned),
                );
                let mut file = File::create_new(&path)?;
                file.write_all(content)?;
                draft.close(&file, if *executable { 0o555 } else { 0o444 })?;
            }
            folders.iter().try_for_each(|folder| draft.close(&File::open(folder)?, 0o755))?;
            Ok(draft)
        };
        write().with_context(|| format!("cannot write a release in {}", releases_folder.display()))
    }

    /// What is there already is replaced, so call it only when that is absent or damaged.
    pub fn put(self, folder: &Path) -> Result<()> {
        let put = || -> Result<()> {
            if folder.symlink_metadata().is_ok() {
                fs::rename(folder, self.holder.path().join("damaged"))?;
            }
            fs::rename(self.root(), folder)?;
            if self.durable {
                File::open(folder.join(".."))?.sync_all()?;
            }
            Ok(())
        };
        put().with_context(|| format!("cannot write {}", folder.display()))
    }

    /// Removes all from `releases_folder` that is not `kept`. A folder loses its name before its first file.
    pub fn sweep(releases_folder: &Path, kept: impl Fn(&str) -> bool) -> Result<()> {
        let names: Vec<_> = fs::read_dir(releases_folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name())
            .collect();
        for name in names.iter().filter(|name| !kept(&name.to_string_lossy())) {
            let bin = tempfile::Builder::new().prefix(DRAFT).tempdir_in(releases_folder)?;
            fs::rename(releases_folder.join(name), bin.path().join(name))
                .with_context(|| format!("cannot remove {}", releases_folder.join(name).display()))?;
        }
        Ok(())
    }

    pub fn is_named(name: &str) -> bool {
        name.starts_with(DRAFT)
    }

    fn root(&self) -> PathBuf {
        self.holder.path().join("release")
    }

    fn close(&self, file: &File, mode: u32) -> Result<()> {
        file.set_permissions(Permissions::from_mode(mode))?;
        if self.durable {
            file.sync_all()?;
        }
        Ok(())
    }
}

/// At most one byte over `limit`, and whether it is executable. It follows no link, and waits for no pipe.
pub fn read_file(path: &Path, limit: u64) -> Result<(Vec<u8>, bool)> {
    let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    let (found, mut content) = (file.metadata()?, Vec::new());
    ensure!(found.is_file(), "it is not a plain file");
    file.take(limit + 1).read_to_end(&mut content)?;
    Ok((content, found.permissions().mode() & 0o100 != 0))
}
