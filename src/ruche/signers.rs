//! Each author's signing key: made on first use, and locked with the Coffre's key.

use anyhow::{Context, Result, ensure};
use rusqlite::params;
use zeroize::Zeroizing;

use super::Ruche;
use super::database::word;
use crate::sceau::{self, Author, PublicKey, SecretKey};
use crate::{coffre, disk};

impl Ruche {
    pub(super) fn author(&self, principal: &str) -> Result<Author> {
        let key = match self.secret_key(principal)? {
            Some(key) => key,
            None => self.make_key(principal)?,
        };
        Ok(Author { principal: principal.to_owned(), key })
    }

    /// The key on record, as `ssh-keygen` would find it. This needs no Coffre.
    pub(super) fn listed_key(&self, principal: &str) -> Result<Option<PublicKey>> {
        self.row("SELECT public_key FROM signers WHERE principal = ?", [principal], |row| {
            word(row, "public_key")
        })
    }

    /// The key that the Coffre vouches for. Writing a row in the database is not enough to become a signer.
    pub(super) fn held_key(&self, principal: &str) -> Result<Option<PublicKey>> {
        Ok(self.secret_key(principal)?.map(|key| key.public()))
    }

    /// Fails, with the fix, unless the Coffre's key is there and is this ruche's.
    pub fn check_coffre(&self) -> Result<()> {
        match self.row("SELECT principal FROM signers ORDER BY rowid LIMIT 1", [], |row| {
            Ok(row.get::<_, String>(0)?)
        })? {
            Some(first) => self.secret_key(&first).map(drop),
            None => self.coffre().lock("a probe", b"").map(drop),
        }
    }

    /// Writes the file that `ssh-keygen -Y verify -f` takes.
    pub(super) fn export_signers(&self) -> Result<()> {
        let lines = self.rows("SELECT principal, public_key FROM signers ORDER BY principal", [], |row| {
            let (principal, key): (String, String) = (row.get(0)?, row.get(1)?);
            Ok(format!("{principal} namespaces=\"{}\" {key}\n", sceau::NAMESPACE))
        })?;
        disk::write(&self.layout.allowed_signers(), lines.concat().as_bytes(), 0o600)
    }

    fn secret_key(&self, principal: &str) -> Result<Option<SecretKey>> {
        self.row("SELECT locked_seed FROM signers WHERE principal = ?", [principal], |row| {
            let seed = self.coffre().unlock(&label(principal), &row.get::<_, Vec<u8>>(0)?)?;
            Ok(SecretKey::from_seed(seed[..].try_into().context("a signing key is damaged")?))
        })
    }

    fn make_key(&self, principal: &str) -> Result<SecretKey> {
        // It is written in seals and in `allowed_signers`, where spaces, commas and stars have a meaning.
        let plain = |c: char| c.is_ascii_alphanumeric() || ":._-@".contains(c);
        ensure!(
            principal.chars().all(plain),
            "`{principal}` cannot sign; use an account with a plain ASCII name"
        );
        self.check_coffre()?;
        let seed = Zeroizing::new(coffre::random::<32>()?);
        let key = SecretKey::from_seed(&seed);
        let locked = self.coffre().lock(&label(principal), &*seed)?;
        self.change(
            "INSERT INTO signers VALUES (?, ?, ?)",
            params![principal, key.public().to_openssh()?, locked],
        )?;
        self.export_signers()?;
        Ok(key)
    }
}

fn label(principal: &str) -> String {
    format!("the signing key of {principal}")
}
