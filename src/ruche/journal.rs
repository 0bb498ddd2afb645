//! Stores the journal. An entry is committed with the change that it records.

use anyhow::{Context, Result, bail, ensure};
use rusqlite::params;

use super::{Ruche, now};
use crate::model::journal::{Entry, Head, NAMESPACE};
use crate::model::records::{KeyState, PAGE};

const SIGNER: &str = "ruche";

impl Ruche {
    pub fn record(&self, who: &str, kind: &str, what: &str) -> Result<()> {
        // A row that was deleted from the end must leave a gap, so the head is kept apart.
        let sign = |hash: &str| self.author(SIGNER)?.key.sign(NAMESPACE, hash.as_bytes());
        self.atomically(|| {
            let entry = self.journal_head()?.next(now(), who, kind, what, sign)?;
            self.change(
                "INSERT INTO journal VALUES (?, ?)",
                params![entry.id, serde_json::to_string(&entry)?],
            )?;
            self.change("UPDATE ruche SET journal_id = ?, journal_hash = ?", params![entry.id, entry.hash])
                .map(drop)
        })
    }

    /// Newest first.
    pub fn journal(&self, before: Option<i64>) -> Result<Vec<Entry>> {
        let sql = format!("SELECT entry FROM journal WHERE id < ? ORDER BY id DESC LIMIT {PAGE}");
        self.rows(&sql, [before.unwrap_or(i64::MAX)], |row| {
            serde_json::from_str(&row.get::<_, String>(0)?)
                .context("an entry is damaged; see `opencomb journal verify`")
        })
    }

    /// Checks the ruche's own journal, or the lines of an export, which must be a beginning of it. Gives their end.
    pub fn verify_journal(&self, export: Option<&str>) -> Result<Head> {
        self.atomically(|| self.follow_journal(export))
    }

    /// In one read of the database, so that a supervisor can go on writing.
    fn follow_journal(&self, export: Option<&str>) -> Result<Head> {
        let signers = self.held_key(SIGNER)?;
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
        let mut head = Head { id: 0, hash: self.id.clone() };
        let mut exported = head.clone();
        export
            .iter()
            .flat_map(|text| text.lines())
            .filter(|line| !line.trim().is_empty())
            .try_for_each(|line| check(&mut exported, line))?;
        let mut found = exported == head;
        for line in self
            .db
            .prepare("SELECT entry FROM journal ORDER BY id")?
            .query_map([], |row| row.get::<_, String>(0))?
        {
            check(&mut head, &line?)?;
            found |= head == exported;
        }
        ensure!(head == self.journal_head()?, "the entries after {} are missing", head.id);
        ensure!(found, "the export ends with entry {}, which the ruche no longer has", exported.id);
        ensure!(export.is_none() || exported.id > 0, "the export has no entry");
        if let Some(id) = unsigned_since {
            bail!(
                "the entries from {id} on are not signed with the ruche's current key: the Coffre's key was missing, or they are forged"
            );
        }
        Ok(if export.is_some() { exported } else { head })
    }

    fn journal_head(&self) -> Result<Head> {
        let sql = "SELECT journal_id, IFNULL(journal_hash, id) FROM ruche";
        Ok(self.db.query_row(sql, [], |row| Ok(Head { id: row.get(0)?, hash: row.get(1)? }))?)
    }
}
