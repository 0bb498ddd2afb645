//! The Coffre's lock: XChaCha20-Poly1305, under a key that is kept outside the ruche.
//! It stores nothing itself, and never puts a secret in an error.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use zeroize::Zeroizing;

use crate::disk;

const KEY_PREFIX: &str = "opencomb-coffre-key-1:";
const FORMAT: u8 = 1;
const NONCE: usize = 24;

/// Reads its key at each use, so that a ruche opens without it and works again as soon as it is back.
pub struct Coffre {
    key_file: PathBuf,
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gave no random bytes: {error}"))?;
    Ok(bytes)
}

impl Coffre {
    pub fn at(key_file: &Path) -> Self {
        Self { key_file: key_file.to_owned() }
    }

    pub fn make_key(&self) -> Result<()> {
        disk::private_folder(self.key_file.parent().context("the Coffre's key needs a folder")?)?;
        let text = Zeroizing::new(format!("{KEY_PREFIX}{}\n", hex::encode(random::<32>()?)));
        disk::write(&self.key_file, text.as_bytes(), 0o600)
    }

    /// `label` is authenticated with the secret, so that one entry cannot be swapped for another.
    pub fn lock(&self, label: &str, secret: &[u8]) -> Result<Vec<u8>> {
        let nonce = random::<NONCE>()?;
        let locked = self
            .cipher()?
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
            self.cipher()?.decrypt(&XNonce::from(*nonce), Payload { msg: locked, aad: label.as_bytes() });
        secret.map(Zeroizing::new).map_err(|_| {
            anyhow!("{} does not open {label}; put back this ruche's own key", self.key_file.display())
        })
    }

    fn cipher(&self) -> Result<XChaCha20Poly1305> {
        let path = self.key_file.display();
        let metadata = fs::metadata(&self.key_file).with_context(|| {
            format!("cannot read the Coffre's key {path}; put it back, or set coffre.key_file to where it is")
        })?;
        ensure!(metadata.mode() & 0o077 == 0, "others can read the Coffre's key; run `chmod 600 {path}`");
        let text = Zeroizing::new(disk::read_text(&self.key_file, 256)?);
        let key = text.trim().strip_prefix(KEY_PREFIX).and_then(|digits| hex::decode(digits).ok());
        key.map(Zeroizing::new)
            .and_then(|key| XChaCha20Poly1305::new_from_slice(&key).ok())
            .with_context(|| format!("{path} is not a Coffre key; put back this ruche's own key"))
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
