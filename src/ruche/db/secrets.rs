//! The Coffre's entries. A value goes in, and comes out only for the proxy.

use anyhow::{Context, Result, ensure};
use rusqlite::params;
use zeroize::Zeroizing;

use crate::brain;
use crate::ruche::coffre;
use crate::ruche::database::Database;
use crate::ruche::row::Row;
use crate::ruche::seals::Signers;

const LONGEST_NAME: usize = 64;
const LARGEST_VALUE: usize = 16 * 1024;

#[derive(Clone, Copy)]
pub struct Secrets<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) signers: Signers<'a>,
}

impl Secrets<'_> {
    pub fn set(&self, name: &str, value: &str) -> Result<()> {
        check_secret_name(name)?;
        let value = value.trim_start_matches('\u{feff}').trim();
        ensure!(!value.is_empty(), "the value is empty; send it on standard input");
        ensure!(
            value.len() <= LARGEST_VALUE,
            "the value is over {} KiB; send the key alone",
            LARGEST_VALUE / 1024
        );
        ensure!(
            !value.contains(char::is_control),
            "the value has several lines or control characters; send the key alone"
        );
        self.signers.check_coffre()?;
        let locked = self.signers.coffre().lock(&label(name), value.as_bytes())?;
        let row = params![name, locked, self.db.now(), brain::is_login_token(value.as_bytes())];
        self.db.change("REPLACE INTO secrets VALUES (?, ?, ?, ?)", row).map(drop)
    }

    /// For the secrets of a release that did not tell a subscription token from a key.
    pub fn mark_login_tokens(&self) -> Result<()> {
        let unmarked = "SELECT name FROM secrets WHERE is_login IS NULL";
        for name in self.db.rows(unmarked, [], |row| Ok(row.get::<_, String>(0)?))? {
            let is_login = brain::is_login_token(&self.get(&name)?);
            self.db.change("UPDATE secrets SET is_login = ? WHERE name = ?", params![is_login, name])?;
        }
        Ok(())
    }

    pub fn get(&self, name: &str) -> Result<Zeroizing<Vec<u8>>> {
        let unlock = |row: &Row| self.signers.coffre().unlock(&label(name), &row.get::<_, Vec<u8>>(0)?);
        self.db.row("SELECT locked FROM secrets WHERE name = ?", [name], unlock)?.with_context(|| {
            format!("the Coffre has no secret `{name}`; add it with `opencomb coffre set {name}`")
        })
    }

    pub fn names(&self) -> Result<Vec<(String, jiff::Timestamp)>> {
        self.db
            .rows("SELECT name, updated FROM secrets ORDER BY name", [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn relock(&self, new: &coffre::Key) -> Result<()> {
        self.names()?.iter().try_for_each(|(name, _)| {
            let locked = new.lock(&label(name), &self.get(name)?)?;
            self.db.change("UPDATE secrets SET locked = ? WHERE name = ?", params![locked, name]).map(drop)
        })
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let removed = self.db.change("DELETE FROM secrets WHERE name = ?", [name])?;
        ensure!(removed, "the Coffre has no secret `{name}`; see `opencomb coffre list`");
        Ok(())
    }
}

/// The error does not quote `name`, which may be a key typed in the wrong place.
pub fn check_secret_name(name: &str) -> Result<()> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    ensure!(
        (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(allowed) && !name.starts_with("sk-"),
        "give the name of a secret (1 to {LONGEST_NAME} letters, digits, `.`, `_` or `-`), not a key; \
             the key itself goes to `opencomb coffre set NAME`, on standard input"
    );
    Ok(())
}

fn label(name: &str) -> String {
    format!("the secret {name}")
}
