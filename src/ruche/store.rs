//! A mission's files, in and out, each stored under its SHA-256: no name that a bee chose is ever a path here.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::base::disk;

#[derive(Clone, Debug)]
pub struct Store(pub(super) PathBuf);

/// A file on its way into a store. Dropping it leaves nothing.
pub struct IncomingFile {
    file: NamedTempFile,
    hash: Sha256,
    pub bytes: u64,
}

impl IncomingFile {
    /// `folder` is on the ruche's file system.
    pub fn new(folder: &Path) -> Result<Self> {
        disk::private_folder(folder)?;
        Ok(Self { file: NamedTempFile::new_in(folder)?, hash: Sha256::new(), bytes: 0 })
    }

    pub fn sha256(&self) -> String {
        hex::encode(self.hash.clone().finalize())
    }

    /// Slow for a large file, so it is not left to `Store::keep`.
    pub fn sync(&self) -> io::Result<()> {
        self.file.as_file().sync_all()
    }
}

impl Write for IncomingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.hash.update(&bytes[..written]);
        self.bytes += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Store {
    pub fn incoming(&self) -> Result<IncomingFile> {
        IncomingFile::new(&self.0)
    }

    /// Gives its SHA-256.
    pub fn keep(&self, incoming: IncomingFile) -> Result<String> {
        let sha256 = self.add(incoming)?;
        self.sync()?;
        Ok(sha256)
    }

    /// `keep`, for one of many files. Its name is safe from a power cut only after `sync`.
    pub fn add(&self, incoming: IncomingFile) -> Result<String> {
        let sha256 = incoming.sha256();
        disk::private_folder(&self.0)?;
        incoming.sync()?;
        incoming.file.persist(self.path(&sha256)?).map_err(|failure| failure.error)?;
        Ok(sha256)
    }

    pub fn sync(&self) -> Result<()> {
        if self.0.exists() {
            File::open(&self.0)?.sync_all()?;
        }
        Ok(())
    }

    /// Fails unless the file still has the hash that names it.
    pub fn open(&self, sha256: &str) -> Result<File> {
        let path = self.path(sha256)?;
        let mut file = File::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
        let (mut hash, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
        while let length @ 1.. = file.read(&mut buffer)? {
            hash.update(&buffer[..length]);
        }
        ensure!(hex::encode(hash.finalize()) == sha256, "{} was changed after it was stored", path.display());
        file.rewind()?;
        Ok(file)
    }

    /// Gives another folder the same file, under the same name.
    pub fn link(&self, sha256: &str, folder: &Path) -> Result<()> {
        crate::git::link(&self.path(sha256)?, folder)
    }

    /// As `link`, into another mission's store.
    pub fn share(&self, sha256: &str, other: &Self) -> Result<()> {
        self.link(sha256, &other.0)
    }

    /// Empty at the end of the file.
    pub fn piece(&self, sha256: &str, offset: u64, length: usize) -> Result<Vec<u8>> {
        let file = File::open(self.path(sha256)?)
            .context("the mission has no such file now; list its files again")?;
        disk::read_piece(&file, offset, length)
    }

    pub(super) fn retain(&self, wanted: &HashSet<&str>) {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| !wanted.contains(&*entry.file_name().to_string_lossy())) {
            let _ = fs::remove_file(entry.path());
        }
    }

    fn path(&self, sha256: &str) -> Result<PathBuf> {
        ensure!(
            sha256.len() == 64 && sha256.bytes().all(|byte| byte.is_ascii_hexdigit()),
            "a file is named by its SHA-256"
        );
        Ok(self.0.join(sha256))
    }
}
