//! Stores the journal. An entry is committed with the change that it records.

use anyhow::{Context, Result, bail, ensure};
use rusqlite::params;

use super::signers::{Signers, Trust};
use crate::model::author::Author;
use crate::model::journal::{Entry, Head, NAMESPACE};
use crate::model::records::{KeyState, PAGE};
use crate::ruche::database::Database;

#[derive(Clone, Copy)]
pub struct Journal<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) signers: Signers<'a>,
    pub(in crate::ruche) ruche_id: &'a str,
}

impl Journal<'_> {
    pub fn record(&self, who: &Author, kind: &str, what: &str) -> Result<()> {
        // A row that was deleted from the end must leave a gap, so the head is kept apart.
        let sign = |hash: &str| self.signers.signatory(&Author::RUCHE)?.key.sign(NAMESPACE, hash.as_bytes());
        self.db.atomically(|| {
            let entry = self.head()?.next(self.db.now(), who.as_str(), kind, what, sign)?;
            self.db.change(
                "INSERT INTO journal VALUES (?, ?)",
                params![entry.id, serde_json::to_string(&entry)?],
            )?;
            self.db
                .change("UPDATE ruche SET journal_id = ?, journal_hash = ?", params![entry.id, entry.hash])
                .map(drop)
        })
    }

    /// Newest first.
    pub fn page(&self, before: Option<i64>) -> Result<Vec<Entry>> {
        let sql = format!("SELECT entry FROM journal WHERE id < ? ORDER BY id DESC LIMIT {PAGE}");
        self.db.rows(&sql, [before.unwrap_or(i64::MAX)], |row| {
            serde_json::from_str(&row.get::<_, String>(0)?)
                .context("an entry is damaged; see `opencomb journal verify`")
        })
    }

    /// Checks the ruche's own journal, or the lines of an export, which must be a beginning of it. Gives their end.
    pub fn verify(&self, export: Option<&str>) -> Result<Head> {
        self.db.atomically(|| self.follow(export))
    }

    /// In one read of the database, so that a supervisor can go on writing.
    fn follow(&self, export: Option<&str>) -> Result<Head> {
        let signers = self.signers.keys_of(&Author::RUCHE, Trust::Held)?;
        let keys: Vec<_> = signers.iter().map(|signer| signer.key.clone()).collect();
        let current =
            signers.iter().find(|signer| signer.state == KeyState::Current).map(|signer| &signer.key);
        // An old key may have been stolen, so only a later entry under today's key vouches for those before it.
        let mut unsigned_since = None;
        let mut check = |head: &mut Head, line: &str| {
            let entry: Entry = serde_json::from_str(line)
                .map_err(|error| anyhow::anyhow!("entry {} was edited: {error}", head.id + 1))?;
            let signer = head.follow(&entry, &keys)?;
            unsigned_since =
                unsigned_since.or(Some(entry.id)).filter(|_| signer.is_none() || signer != current);
            anyhow::Ok(())
        };
        let mut head = Head { id: 0, hash: self.ruche_id.to_owned() };
        let mut exported = head.clone();
        export
            .iter()
            .flat_map(|text| text.lines())
            .filter(|line| !line.trim().is_empty())
            .try_for_each(|line| check(&mut exported, line))?;
        let mut found = exported == head;
        self.db.rows("SELECT entry FROM journal ORDER BY id", [], |row| {
            check(&mut head, &row.get::<_, String>(0)?)?;
            found |= head == exported;
            Ok(())
        })?;
        ensure!(head == self.head()?, "the entries after {} are missing", head.id);
        ensure!(found, "the export ends with entry {}, which the ruche no longer has", exported.id);
        ensure!(export.is_none() || exported.id > 0, "the export has no entry");
        if let Some(id) = unsigned_since {
            bail!(
                "the entries from {id} on are not signed with the ruche's current key: the Coffre's key was missing, or they are forged"
            );
        }
        Ok(if export.is_some() { exported } else { head })
    }

    fn head(&self) -> Result<Head> {
        let sql = "SELECT journal_id, IFNULL(journal_hash, id) FROM ruche";
        self.db
            .row(sql, [], |row| Ok(Head { id: row.get(0)?, hash: row.get(1)? }))?
            .context("the ruche has no id")
    }
}
