//! What a search has read of each mission, kept so that the next need not open its files.
//! It is only a copy: an entry serves one version of a mission, and a damaged file is made again.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, params};

use crate::model::ids::MissionId;

/// A change to what an entry holds needs a new name for the table.
const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS entries_1 (
    mission INTEGER PRIMARY KEY, version TEXT NOT NULL, english_row TEXT NOT NULL, french_row TEXT NOT NULL,
    text TEXT NOT NULL, paths TEXT NOT NULL, is_on_project INTEGER NOT NULL) STRICT";

pub struct Index(Connection);

/// All but `paths` is folded.
pub struct Entry {
    pub english_row: String,
    pub french_row: String,
    pub text: String,
    /// One on each line.
    pub paths: String,
    pub is_on_project: bool,
}

impl Index {
    /// If the file fails, as on a full disk, it is removed and `work` runs again on an index in memory.
    pub fn with<T>(path: &Path, work: impl Fn(&Self) -> Result<T>) -> Result<T> {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let run = |connection: Connection| {
            connection.execute_batch(&format!("PRAGMA synchronous = NORMAL; BEGIN; {SCHEMA}"))?;
            let index = Self(connection);
            let outcome = work(&index)?;
            index.0.execute_batch("COMMIT")?;
            anyhow::Ok(outcome)
        };
        let on_disk = || {
            File::options().append(true).create(true).mode(0o600).open(path)?;
            run(Connection::open(path)?)
        };
        on_disk().or_else(|_| {
            let _ = fs::remove_file(path);
            run(Connection::open_in_memory()?).context("cannot search the missions")
        })
    }

    pub fn get(&self, id: MissionId, version: &str) -> Result<Option<Entry>> {
        let sql = "SELECT english_row, french_row, text, paths, is_on_project FROM entries_1 WHERE mission = ? AND version = ?";
        let entry = self.0.prepare_cached(sql)?.query_one(params![id, version], |row| {
            let (english_row, french_row, text, paths, is_on_project) = row.try_into()?;
            Ok(Entry { english_row, french_row, text, paths, is_on_project })
        });
        Ok(entry.optional()?)
    }

    pub fn put(&self, id: MissionId, version: &str, entry: Entry) -> Result<Entry> {
        let Entry { english_row, french_row, text, paths, is_on_project } = &entry;
        let mut replace = self.0.prepare_cached("REPLACE INTO entries_1 VALUES (?, ?, ?, ?, ?, ?, ?)")?;
        replace.execute(params![id, version, english_row, french_row, text, paths, is_on_project])?;
        Ok(entry)
    }
}
