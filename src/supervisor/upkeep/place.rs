//! Notices that the ruche is no longer where its supervisor opened it.
//! It cannot follow: a cycle in flight has the old paths, and would make its folders there again.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub struct Place {
    root: PathBuf,
    identity: Option<(u64, u64)>,
}

impl Place {
    pub fn of(root: &Path) -> Self {
        Self { root: root.to_owned(), identity: identity(root).ok() }
    }

    /// Any other failure, such as that of a disk, says nothing of a move.
    pub fn require_same(&self) -> Result<()> {
        let is_same = match identity(&self.root) {
            Ok(found) => Some(found) == self.identity,
            Err(error) => error.kind() != std::io::ErrorKind::NotFound,
        };
        ensure!(
            is_same,
            "the ruche was moved or removed from {}, so its supervisor has stopped; put it back, or start one where it is now",
            self.root.display()
        );
        Ok(())
    }
}

fn identity(root: &Path) -> std::io::Result<(u64, u64)> {
    root.metadata().map(|found| (found.dev(), found.ino()))
}
