//! All that a bee has ever remembered, searchable, and the record of its compactions.

use anyhow::{Result, ensure};
use rusqlite::params;

use crate::base::name::Name;
use crate::model::records::{Compaction, Entry, Found};
use crate::model::teinte::Teinte;
use crate::ruche::database::{Database, json};

const MOST_WORDS: usize = 32;
const MOST_FOUND: usize = 20;
const KEPT_COMPACTIONS: usize = 20;

#[derive(Clone, Copy)]
pub struct Archive<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl Archive<'_> {
    pub fn add(&self, bee: &Name, source: &str, text: &str, teinte: &Teinte) -> Result<()> {
        let sql = "INSERT INTO archive (bee, source, teinte, created, text) VALUES (?, ?, ?, ?, ?)";
        self.db
            .change(sql, params![&**bee, source, serde_json::to_string(&teinte)?, self.db.now(), text])
            .map(drop)
    }

    /// Entries that hold every word, or a word that begins with it, whatever the case and accents. Best first.
    pub fn search(&self, bee: &Name, words: &str) -> Result<Vec<Found>> {
        let words =
            words.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        // Quoted, so that none is read as the query language.
        let phrases: Vec<_> = words.map(|word| format!("\"{}\"*", word.replace('"', "\"\""))).collect();
        ensure!((1..=MOST_WORDS).contains(&phrases.len()), "search for 1 to {MOST_WORDS} words");
        let sql = "SELECT * FROM archive WHERE archive MATCH ? AND bee = ? ORDER BY rank, rowid DESC LIMIT ?";
        self.db.rows(sql, params![phrases.join(" "), &**bee, MOST_FOUND], |row| {
            let entry = Entry {
                text: row.get("text")?,
                teinte: json(row, "teinte")?,
                source: row.get("source")?,
                number: None,
            };
            Ok(Found { entry, created: row.get("created")? })
        })
    }

    pub fn record_compaction(&self, bee: &Name, compaction: &Compaction) -> Result<()> {
        let record = serde_json::to_string(compaction)?;
        self.db.change("INSERT INTO compactions (bee, record) VALUES (?, ?)", params![&**bee, record])?;
        let prune = "DELETE FROM compactions WHERE id IN
                     (SELECT id FROM compactions WHERE bee = ? ORDER BY id DESC LIMIT -1 OFFSET ?)";
        self.db.change(prune, params![&**bee, KEPT_COMPACTIONS]).map(drop)
    }

    /// Newest first.
    pub fn compactions(&self, bee: &Name) -> Result<Vec<Compaction>> {
        self.db.rows("SELECT record FROM compactions WHERE bee = ? ORDER BY id DESC", [&**bee], |row| {
            Ok(serde_json::from_str(&row.get::<_, String>(0)?)?)
        })
    }
}
