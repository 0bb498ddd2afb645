//! The bytes of a list of changes. Unlike tar, it has removals, exact times, bounded names and a checked end.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const LONGEST_FIELD: u32 = 4096;

/// Each is followed by a path, and then by a file's content or a link's target.
#[derive(Debug, Serialize, Deserialize)]
pub enum Head {
    Folder {
        mode: u32,
    },
    File {
        mode: u32,
        bytes: u64,
        written: (i64, u32),
    },
    Link,
    Gone,
    /// It could not be read, for this reason.
    Skipped(String),
    /// Followed by the SHA-256 of all before it.
    End {
        count: u64,
    },
}

/// A stream that hashes what passes.
pub struct Hashed<S> {
    pub stream: S,
    hash: Sha256,
}

impl<S> Hashed<S> {
    pub fn new(stream: S) -> Self {
        Self { stream, hash: Sha256::new() }
    }

    pub fn digest(&self) -> [u8; 32] {
        self.hash.clone().finalize().into()
    }
}

impl<S: Write> Hashed<S> {
    pub fn write_head(&mut self, head: &Head) -> Result<()> {
        self.write_field(&serde_json::to_vec(head)?)
    }

    pub fn write_path(&mut self, path: &Path) -> Result<()> {
        self.write_field(path.as_os_str().as_bytes())
    }

    fn write_field(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(&u32::try_from(bytes.len())?.to_be_bytes())?;
        Ok(self.write_all(bytes)?)
    }
}

impl<S: Read> Hashed<S> {
    pub fn read_head(&mut self) -> Result<Head> {
        Ok(serde_json::from_slice(&self.read_field()?)?)
    }

    pub fn read_path(&mut self) -> Result<PathBuf> {
        Ok(OsString::from_vec(self.read_field()?).into())
    }

    fn read_field(&mut self) -> Result<Vec<u8>> {
        let mut length = [0; 4];
        self.read_exact(&mut length)?;
        let length = u32::from_be_bytes(length);
        ensure!(length <= LONGEST_FIELD, "a name is over {LONGEST_FIELD} bytes");
        let mut bytes = vec![0; length as usize];
        self.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

pub fn fits(path: &Path) -> bool {
    path.as_os_str().len() <= LONGEST_FIELD as usize
}

impl<S: Write> Write for Hashed<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes).inspect(|length| self.hash.update(&bytes[..*length]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

impl<S: Read> Read for Hashed<S> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.stream.read(bytes).inspect(|length| self.hash.update(&bytes[..*length]))
    }
}
