//! The Coffre's lock: XChaCha20-Poly1305, under a key that is kept outside the ruche.
//! It stores nothing itself, and never puts a secret in an error.

use std::fs;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::base::{disk, random};

const KEY_PREFIX: &str = "opencomb-coffre-key-1:";
const FORMAT: u8 = 1;
const NONCE: usize = 24;

/// Reads its key at each use, so that a ruche opens without it and works again as soon as it is back.
pub struct Coffre {
    key_file: PathBuf,
}

/// A key, and the file that it came from.
pub struct Key {
    file: PathBuf,
    bytes: Zeroizing<[u8; 32]>,
}

/// The key's file cannot be used now. That says nothing against what it locks.
#[derive(Debug)]
pub struct KeyUnavailable(anyhow::Error);

impl std::fmt::Display for KeyUnavailable {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:#}", self.0)
    }
}

impl std::error::Error for KeyUnavailable {}

impl Coffre {
    pub fn at(key_file: &Path) -> Self {
        Self { key_file: key_file.to_owned() }
    }

    pub fn make_key(&self) -> Result<()> {
        Key::make(&self.key_file).map(drop)
    }

    pub fn lock(&self, label: &str, secret: &[u8]) -> Result<Vec<u8>> {
        self.key()?.lock(label, secret)
    }

    pub fn unlock(&self, label: &str, stored: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
        self.key()?.unlock(label, stored)
    }

    pub fn key(&self) -> Result<Key> {
        self.read_key().map_err(|cause| KeyUnavailable(cause).into())
    }

    fn read_key(&self) -> Result<Key> {
        let path = self.key_file.display();
        let metadata = fs::metadata(&self.key_file).with_context(|| {
            format!("cannot read the Coffre's key {path}; put it back, or set coffre.key_file to where it is")
        })?;
        ensure!(metadata.mode() & 0o077 == 0, "others can read the Coffre's key; run `chmod 600 {path}`");
        Key::read(&self.key_file)
    }

    /// The key's file, with its links resolved.
    pub fn file(&self) -> PathBuf {
        self.key_file.canonicalize().unwrap_or_else(|_| self.key_file.clone())
    }

    pub fn beside(&self, extension: &str) -> PathBuf {
        self.file().with_added_extension(extension)
    }

    /// Where the next key waits during a rotation.
    pub fn next(&self) -> PathBuf {
        self.beside("new")
    }

    /// The keys that rotations and restores have left beside it, and those of other ruches.
    pub fn other_keys(&self) -> Vec<PathBuf> {
        let start = self.file().into_os_string().into_encoded_bytes();
        let entries = fs::read_dir(self.file().with_file_name("")).into_iter().flatten().flatten();
        let is_other = |path: &PathBuf| {
            let end = path.as_os_str().as_encoded_bytes().strip_prefix(&*start);
            let named = path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"coffre-");
            end.map_or(named, |end| end.starts_with(b"."))
        };
        entries.map(|entry| entry.path()).filter(is_other).collect()
    }
}

impl Key {
    pub fn make(file: &Path) -> Result<Self> {
        let key = Self { file: file.to_owned(), bytes: Zeroizing::new(random::bytes()?) };
        key.write(file).map(|()| key)
    }

    pub fn read(file: &Path) -> Result<Self> {
        let (mut stored, mut bytes) = (Zeroizing::new(Vec::with_capacity(512)), Zeroizing::new([0; 32]));
        fs::File::open(file)
            .and_then(|opened| opened.take(256).read_to_end(&mut stored))
            .with_context(|| format!("cannot read {}", file.display()))?;
        let text = std::str::from_utf8(&stored).unwrap_or_default();
        let digits = text.trim_start_matches('\u{feff}').trim().strip_prefix(KEY_PREFIX);
        ensure!(
            digits.is_some_and(|digits| hex::decode_to_slice(digits, &mut *bytes).is_ok()),
            "{} is not a Coffre key; put back this ruche's own key",
            file.display()
        );
        Ok(Self { file: file.to_owned(), bytes })
    }

    pub fn write(&self, file: &Path) -> Result<()> {
        disk::private_folder(file.parent().context("the Coffre's key needs a folder")?)?;
        let text = Zeroizing::new(format!("{KEY_PREFIX}{}\n", hex::encode(*self.bytes)));
        disk::write(file, text.as_bytes(), 0o600)
    }

    /// Names the key, and tells nothing of it.
    pub fn fingerprint(&self) -> String {
        hex::encode(&Sha256::new().chain_update(KEY_PREFIX).chain_update(*self.bytes).finalize()[..8])
    }

    /// `label` is authenticated with the secret, so that one entry cannot be swapped for another.
    pub fn lock(&self, label: &str, secret: &[u8]) -> Result<Vec<u8>> {
        let nonce = random::bytes::<NONCE>()?;
        let locked = self
            .cipher()
            .encrypt(&XNonce::from(nonce), Payload { msg: secret, aad: label.as_bytes() })
            .map_err(|_| anyhow!("cannot encrypt {label}"))?;
        Ok([&[FORMAT][..], &nonce, &locked].concat())
    }

    pub fn unlock(&self, label: &str, stored: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
        let Some((nonce, locked)) =
            stored.strip_prefix(&[FORMAT]).and_then(<[u8]>::split_first_chunk::<NONCE>)
        else {
            bail!("{label} is damaged, or was written by a later OpenComb");
        };
        let secret =
            self.cipher().decrypt(&XNonce::from(*nonce), Payload { msg: locked, aad: label.as_bytes() });
        secret.map(Zeroizing::new).map_err(|_| {
            anyhow!("{} does not open {label}; put back this ruche's own key, or restore a backup if its database was changed", self.file.display())
        })
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new((&*self.bytes).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_opens_only_under_its_own_label_and_key() {
        let folder = tempfile::tempdir().unwrap();
        let [coffre, other] = ["a", "b"].map(|name| Coffre::at(&folder.path().join(name)));
        assert!(format!("{:#}", coffre.lock("x", b"s").unwrap_err()).contains("put it back"));
        coffre.make_key().unwrap();
        other.make_key().unwrap();
        let stored = coffre.lock("secret x", b"made-up").unwrap();
        assert_eq!(*coffre.unlock("secret x", &stored).unwrap(), b"made-up");
        assert!(coffre.unlock("secret y", &stored).is_err());
        assert!(other.unlock("secret x", &stored).is_err());
    }
}
