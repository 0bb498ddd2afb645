//! Each author's signing keys: made on first use, locked with the Coffre's key, then retired or revoked.
//! Only a current key has a secret half. Of the others the Coffre keeps the public one, locked with its state.

use anyhow::{Context, Result, ensure};
use rusqlite::{Row, params};
use zeroize::Zeroizing;

use super::database::word;
use super::{Ruche, now};
use crate::base::{disk, random, text};
use crate::model::records::{KeyState, SigningKey};
use crate::model::sceau::{self, PublicKey, SecretKey, Signatory};
use crate::ruche::coffre;

const OF_AUTHOR: &str = "SELECT * FROM signers WHERE principal = ? ORDER BY rowid DESC";

#[derive(Clone)]
pub(super) struct Signer {
    pub key: PublicKey,
    pub state: KeyState,
}

impl Ruche {
    pub(super) fn author(&self, principal: &str) -> Result<Signatory> {
        let sql = "SELECT * FROM signers WHERE principal = ? AND state = 'current'";
        let key = match self.row(sql, [principal], |row| secret_key(&self.unlock_signer(row)?))? {
            Some(key) => key,
            None => self.make_key(principal)?,
        };
        Ok(Signatory { principal: principal.to_owned(), key })
    }

    /// The keys on record, newest first. This needs no Coffre.
    pub(super) fn listed_key(&self, principal: &str) -> Result<Vec<Signer>> {
        self.rows(OF_AUTHOR, [principal], |row| {
            Ok(Signer { key: word(row, "public_key")?, state: word(row, "state")? })
        })
    }

    /// The keys that the Coffre vouches for. Writing in the database makes no signer, and changes no key's state.
    pub(super) fn held_key(&self, principal: &str) -> Result<Vec<Signer>> {
        self.rows(OF_AUTHOR, [principal], |row| self.held_signer(row))
    }

    /// Fails, with the fix, unless the Coffre's key is there and is this ruche's.
    pub fn check_coffre(&self) -> Result<()> {
        self.check_coffre_key(&self.coffre().key()?)
    }

    pub(super) fn check_coffre_key(&self, key: &coffre::Key) -> Result<()> {
        let opens = |row: &Row| key.unlock(&label_of(row)?, &row.get::<_, Vec<u8>>("locked")?);
        self.row("SELECT * FROM signers ORDER BY rowid LIMIT 1", [], opens).map(drop)
    }

    /// By author, newest first.
    pub fn keys(&self) -> Result<Vec<SigningKey>> {
        self.rows("SELECT * FROM signers ORDER BY principal, rowid DESC", [], |row| {
            Ok(SigningKey {
                id: word::<PublicKey>(row, "public_key")?.fingerprint(),
                state: word(row, "state")?,
                author: row.get("principal")?,
                public_key: row.get("public_key")?,
                made: row.get("made")?,
                ended: row.get("ended")?,
                reason: row.get("reason")?,
            })
        })
    }

    pub fn key(&self, fingerprint: &str) -> Result<SigningKey> {
        let named = |key: &SigningKey| key.id == fingerprint || key.id == format!("SHA256:{fingerprint}");
        self.keys()?.into_iter().find(named).with_context(|| {
            format!("there is no key `{}`; see `opencomb key list`", text::shorten(fingerprint, 60))
        })
    }

    /// Gives the key that is retired, and the one that takes its place.
    pub fn rotate_key(&self, principal: &str) -> Result<[SigningKey; 2]> {
        let current = |key: &SigningKey| key.author.as_str() == principal && key.state == KeyState::Current;
        let old = self.keys()?.into_iter().find(current).with_context(|| {
            format!("`{}` has no current key; see `opencomb key list`", text::shorten(principal, 60))
        })?;
        self.atomically(|| {
            self.end_key(&old, KeyState::Retired, None)?;
            Ok([self.key(&old.id)?, self.key(&self.make_key(principal)?.public().fingerprint())?])
        })
    }

    /// Its author gets a new key with the next seal.
    pub fn revoke_key(&self, key: &SigningKey, reason: &str) -> Result<()> {
        ensure!(key.state != KeyState::Revoked, "{} is already revoked", key.id);
        self.end_key(key, KeyState::Revoked, Some(reason))
    }

    /// Writes the file that `ssh-keygen -Y verify -f` takes, if it has changed: the disk may be full.
    pub fn export_signers(&self) -> Result<()> {
        let trusted = self.keys()?.into_iter().filter(|key| key.state != KeyState::Revoked);
        let lines: String = trusted
            .map(|key| format!("{} namespaces=\"{}\" {}\n", key.author, sceau::NAMESPACE, key.public_key))
            .collect();
        let path = self.layout.allowed_signers();
        if disk::read_text(&path, lines.len()).is_ok_and(|written| written == lines) {
            return Ok(());
        }
        disk::write(&path, lines.as_bytes(), 0o600)
    }

    pub(super) fn relock_signers(&self, new: &coffre::Key) -> Result<()> {
        let relocked = self.rows("SELECT * FROM signers", [], |row| {
            Ok((new.lock(&label_of(row)?, &self.unlock_signer(row)?)?, row.get::<_, String>("public_key")?))
        })?;
        let sql = "UPDATE signers SET locked = ? WHERE public_key = ?";
        relocked.into_iter().try_for_each(|values| self.change(sql, values).map(drop))
    }

    fn end_key(&self, key: &SigningKey, state: KeyState, reason: Option<&str>) -> Result<()> {
        // Or else a key that was only written in its row would come out vouched for.
        let held = self.row("SELECT * FROM signers WHERE public_key = ?", [&key.public_key], |row| {
            self.held_signer(row)
        })?;
        let public = held.context("the key is gone")?.key.to_openssh()?;
        let locked = self.coffre().lock(&label(key.author.as_str(), state), public.as_bytes())?;
        self.change(
            "UPDATE signers SET public_key = ?, state = ?, locked = ?, ended = ?, reason = ? WHERE public_key = ?",
            params![public, state.to_string(), locked, now(), reason, key.public_key],
        )
        .map(drop)
    }

    fn held_signer(&self, row: &Row) -> Result<Signer> {
        let (state, unlocked) = (word(row, "state")?, self.unlock_signer(row)?);
        let key = match state {
            KeyState::Current => secret_key(&unlocked)?.public(),
            KeyState::Retired | KeyState::Revoked => std::str::from_utf8(&unlocked)?.parse()?,
        };
        Ok(Signer { key, state })
    }

    fn unlock_signer(&self, row: &Row) -> Result<Zeroizing<Vec<u8>>> {
        self.coffre().unlock(&label_of(row)?, &row.get::<_, Vec<u8>>("locked")?)
    }

    fn make_key(&self, principal: &str) -> Result<SecretKey> {
        // It is written in seals and in `allowed_signers`, where spaces, commas and stars have a meaning.
        let plain = |c: char| c.is_ascii_alphanumeric() || ":._-@".contains(c);
        ensure!(
            principal.chars().all(plain),
            "`{principal}` cannot sign; use an account with a plain ASCII name"
        );
        self.check_coffre()?;
        let seed = Zeroizing::new(random::bytes::<32>()?);
        let key = SecretKey::from_seed(&seed);
        let locked = self.coffre().lock(&label(principal, KeyState::Current), &*seed)?;
        self.change(
            "INSERT INTO signers (principal, public_key, state, locked, made) VALUES (?, ?, 'current', ?, ?)",
            params![principal, key.public().to_openssh()?, locked, now()],
        )?;
        // An alert must be journaled even when no file can be written. The supervisor writes it later.
        self.export_signers().or_else(|error| if super::lacks_room(&error) { Ok(()) } else { Err(error) })?;
        Ok(key)
    }
}

fn secret_key(seed: &[u8]) -> Result<SecretKey> {
    Ok(SecretKey::from_seed(seed.try_into().context("a signing key is damaged")?))
}

fn label_of(row: &Row) -> Result<String> {
    Ok(label(&row.get::<_, String>("principal")?, word(row, "state")?))
}

fn label(principal: &str, state: KeyState) -> String {
    format!("the {state} signing key of {principal}")
}
