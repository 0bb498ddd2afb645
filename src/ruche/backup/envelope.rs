//! A backup's two ends: the label that opens it, and the stamp that closes it. A stored format.
//! The stamp is the SHA-256 of all before it, locked with the Coffre's key, in the comment of an empty gzip member.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::ruche::coffre::Key;

pub const FORMAT: u32 = 1;
pub const LABEL: &str = "opencomb-backup.json";
const LARGEST_LABEL: u64 = 32 * 1024;
const WHAT: &str = "the stamp of a backup";
const STAMP_START: &[u8] = b"\x1f\x8b\x08\x10\0\0\0\0\0\xffopencomb-stamp:";
const STAMP_END: &[u8] = b"\0\x03\0\0\0\0\0\0\0\0\0";
/// Of a locked SHA-256.
const STAMP_DIGITS: usize = 146;
const STAMP: usize = STAMP_START.len() + STAMP_DIGITS + STAMP_END.len();

/// Anyone could have written it, until the stamp has been checked.
#[derive(Clone, Serialize, Deserialize)]
pub struct Label {
    pub format: u32,
    pub ruche: String,
    pub made: Timestamp,
    pub host: String,
    /// The fingerprint of the Coffre's key, and where that was.
    pub key: String,
    pub key_file: PathBuf,
    pub records_only: bool,
}

/// Hashes what passes through it.
pub struct Hashed<T> {
    inner: T,
    hash: Sha256,
}

impl<T> Hashed<T> {
    pub fn new(inner: T) -> Self {
        Self { inner, hash: Sha256::new() }
    }
}

impl<T: Write> Hashed<T> {
    pub fn stamp(mut self, key: &Key) -> Result<T> {
        let locked = hex::encode(key.lock(WHAT, &self.hash.finalize())?);
        self.inner.write_all(&[STAMP_START, locked.as_bytes(), STAMP_END].concat())?;
        Ok(self.inner)
    }
}

impl<T: Write> Write for Hashed<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes).inspect(|written| self.hash.update(&bytes[..*written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

impl<T: Read> Read for Hashed<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|length| self.hash.update(&buffer[..*length]))
    }
}

/// A backup that has both its ends.
pub struct Envelope {
    pub label: Label,
    file: File,
    body: u64,
    stamp: Vec<u8>,
}

impl Envelope {
    pub fn open(file: File) -> Result<Self> {
        ensure!(file.metadata()?.is_file(), "it is read twice, so it must be a plain file; save it as one");
        let label = read_label(&file).context("it is not a backup of OpenComb")?;
        let format = label["format"].as_u64().unwrap_or(0);
        ensure!(format == u64::from(FORMAT), "it has format {format}; upgrade OpenComb to read it");
        let label = serde_json::from_value(label).context("its label is damaged; use another copy")?;
        let (body, mut end) = (file.metadata()?.len().saturating_sub(STAMP as u64), [0; STAMP]);
        let digits = file
            .read_exact_at(&mut end, body)
            .ok()
            .and_then(|()| hex::decode(end.strip_prefix(STAMP_START)?.strip_suffix(STAMP_END)?).ok());
        let stamp = digits.context("it is cut short, or has something added at its end; use another copy")?;
        Ok(Self { label, file, body, stamp })
    }

    /// Gives `consume` the body, then fails unless those very bytes are the ones that were stamped.
    pub fn read<T>(&self, key: &Key, consume: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        (&self.file).rewind()?;
        let mut body = Hashed::new((&self.file).take(self.body));
        let value = consume(&mut body)?;
        io::copy(&mut body, &mut io::sink())?;
        let genuine = key.unlock(WHAT, &self.stamp).is_ok_and(|hash| hash[..] == body.hash.finalize()[..]);
        ensure!(genuine, "it was damaged or changed after it was made; use another copy");
        Ok(value)
    }
}

fn read_label(file: &File) -> Result<serde_json::Value> {
    let mut archive = tar::Archive::new(GzDecoder::new(file).take(LARGEST_LABEL));
    let entry = archive.entries()?.next().context("it is empty")??;
    ensure!(*entry.path_bytes() == *LABEL.as_bytes(), "it does not start with {LABEL}");
    Ok(serde_json::from_reader(entry)?)
}
