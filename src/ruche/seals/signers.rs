//! Each author's signing keys: made on first use, locked with the Coffre's key, then retired or revoked.
//! Only a current key has a secret half. Of the others the Coffre keeps the public one, locked with its state.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::params;
use zeroize::Zeroizing;

use crate::base::{disk, random, text};
use crate::model::author::Author;
use crate::model::records::{KeyState, SigningKey};
use crate::model::sceau::{self, PublicKey, SecretKey, Signatory};
use crate::ruche::coffre::{self, Coffre};
use crate::ruche::database::{Database, word};
use crate::ruche::failures::lacks_room;
use crate::ruche::layout::Layout;
use crate::ruche::row::Row;

const OF_AUTHOR: &str = "SELECT * FROM signers WHERE principal = ? ORDER BY rowid DESC";

/// Whose word is taken for an author's key.
#[derive(Clone, Copy)]
pub enum Trust {
    /// The database's: enough for showing, and it needs no Coffre.
    Listed,
    /// The Coffre's: for a cycle, or a new revision. Writing in the database makes no signer, and changes no key's state.
    Held,
}

#[derive(Clone)]
pub struct Signer {
    pub key: PublicKey,
    pub state: KeyState,
}

#[derive(Clone, Copy)]
pub struct Signers<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) layout: &'a Layout,
    pub(in crate::ruche) key_file: &'a Path,
}

impl Signers<'_> {
    pub fn signatory(&self, principal: &Author) -> Result<Signatory> {
        let sql = "SELECT * FROM signers WHERE principal = ? AND state = 'current'";
        let key = match self.db.row(sql, [principal], |row| secret_key(&self.unlock_signer(row)?))? {
            Some(key) => key,
            None => self.make_key(principal)?,
        };
        Ok(Signatory { principal: principal.to_string(), key })
    }

    /// An author's keys, newest first.
    pub fn keys_of(&self, principal: &Author, trust: Trust) -> Result<Vec<Signer>> {
        self.db.rows(OF_AUTHOR, [principal], |row| match trust {
            Trust::Listed => Ok(Signer { key: word(row, "public_key")?, state: word(row, "state")? }),
            Trust::Held => self.held_signer(row),
        })
    }

    pub fn coffre(&self) -> Coffre {
        Coffre::at(self.key_file)
    }

    /// Fails, with the fix, unless the Coffre's key is there and is this ruche's.
    pub fn check_coffre(&self) -> Result<()> {
        self.check_coffre_key(&self.coffre().key()?)
    }

    pub fn check_coffre_key(&self, key: &coffre::Key) -> Result<()> {
        let opens = |row: &Row| key.unlock(&label_of(row)?, &row.get::<_, Vec<u8>>("locked")?);
        self.db.row("SELECT * FROM signers ORDER BY rowid LIMIT 1", [], opens).map(drop)
    }

    /// By author, newest first.
    pub fn list(&self) -> Result<Vec<SigningKey>> {
        self.db.rows("SELECT * FROM signers ORDER BY principal, rowid DESC", [], |row| {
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

    pub fn find(&self, fingerprint: &str) -> Result<SigningKey> {
        let named = |key: &SigningKey| key.id == fingerprint || key.id == format!("SHA256:{fingerprint}");
        self.list()?.into_iter().find(named).with_context(|| {
            format!("there is no key `{}`; see `opencomb key list`", text::shorten(fingerprint, 60))
        })
    }

    /// Gives the key that is retired, and the one that takes its place.
    pub fn rotate(&self, principal: &Author) -> Result<[SigningKey; 2]> {
        let current = |key: &SigningKey| key.author == *principal && key.state == KeyState::Current;
        let old = self.list()?.into_iter().find(current).with_context(|| {
            format!("`{}` has no current key; see `opencomb key list`", text::shorten(principal.as_str(), 60))
        })?;
        self.db.atomically(|| {
            self.end_key(&old, KeyState::Retired, None)?;
            Ok([self.find(&old.id)?, self.find(&self.make_key(principal)?.public().fingerprint())?])
        })
    }

    /// Its author gets a new key with the next seal.
    pub fn revoke(&self, key: &SigningKey, reason: &str) -> Result<()> {
        ensure!(key.state != KeyState::Revoked, "{} is already revoked", key.id);
        self.end_key(key, KeyState::Revoked, Some(reason))
    }

    /// Writes the file that `ssh-keygen -Y verify -f` takes, if it has changed: the disk may be full.
    pub fn export(&self) -> Result<()> {
        let sql = "SELECT principal, public_key FROM signers WHERE state != 'revoked' ORDER BY principal, rowid DESC";
        let line = |row: &Row| {
            let (author, key): (String, String) = row.tuple()?;
            Ok(format!("{author} namespaces=\"{}\" {key}\n", sceau::NAMESPACE))
        };
        let lines = self.db.rows(sql, [], line)?.concat();
        let path = self.layout.allowed_signers();
        if disk::read_text(&path, lines.len()).is_ok_and(|written| written == lines) {
            return Ok(());
        }
        // It refuses a damaged key. That check is slow, so a start that has nothing to write goes without.
        self.list()?;
        disk::write(&path, lines.as_bytes(), 0o600)
    }

    pub fn relock(&self, new: &coffre::Key) -> Result<()> {
        let relocked = self.db.rows("SELECT * FROM signers", [], |row| {
            Ok((new.lock(&label_of(row)?, &self.unlock_signer(row)?)?, row.get::<_, String>("public_key")?))
        })?;
        let sql = "UPDATE signers SET locked = ? WHERE public_key = ?";
        relocked.into_iter().try_for_each(|values| self.db.change(sql, values).map(drop))
    }

    fn end_key(&self, key: &SigningKey, state: KeyState, reason: Option<&str>) -> Result<()> {
        // Or else a key that was only written in its row would come out vouched for.
        let held = self.db.row("SELECT * FROM signers WHERE public_key = ?", [&key.public_key], |row| {
            self.held_signer(row)
        })?;
        let public = held.context("the key is gone")?.key.to_openssh()?;
        let locked = self.coffre().lock(&label(&key.author, state), public.as_bytes())?;
        self.db.change(
            "UPDATE signers SET public_key = ?, state = ?, locked = ?, ended = ?, reason = ? WHERE public_key = ?",
            params![public, state.to_string(), locked, self.db.now(), reason, key.public_key],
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

    fn make_key(&self, principal: &Author) -> Result<SecretKey> {
        // It is written in seals and in `allowed_signers`, where spaces, commas and stars have a meaning.
        let plain = |c: char| c.is_ascii_alphanumeric() || ":._-@".contains(c);
        ensure!(
            principal.as_str().chars().all(plain),
            "`{principal}` cannot sign; use an account with a plain ASCII name"
        );
        self.check_coffre()?;
        let seed = Zeroizing::new(random::bytes::<32>()?);
        let key = SecretKey::from_seed(&seed);
        let locked = self.coffre().lock(&label(principal, KeyState::Current), &*seed)?;
        self.db.change(
            "INSERT INTO signers (principal, public_key, state, locked, made) VALUES (?, ?, 'current', ?, ?)",
            params![principal, key.public().to_openssh()?, locked, self.db.now()],
        )?;
        // An alert must be journaled even when no file can be written. The supervisor writes it later.
        self.export().or_else(|error| if lacks_room(&error) { Ok(()) } else { Err(error) })?;
        Ok(key)
    }
}

fn secret_key(seed: &[u8]) -> Result<SecretKey> {
    Ok(SecretKey::from_seed(seed.try_into().context("a signing key is damaged")?))
}

fn label_of(row: &Row) -> Result<String> {
    Ok(label(&row.get("principal")?, word(row, "state")?))
}

fn label(principal: &Author, state: KeyState) -> String {
    format!("the {state} signing key of {principal}")
}
