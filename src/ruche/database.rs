//! Opens and migrates the SQLite file, and reads its rows.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Result, ensure};
use rusqlite::{Connection, OpenFlags, Params, Row};
use serde::de::DeserializeOwned;

use super::Ruche;

/// Append only: a released step never changes. The count is the ruche's format version.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql")];

pub(super) fn open(path: &Path) -> Result<Connection> {
    let mut db = Connection::open(path)?;
    let done = version(&db)?;
    // An acknowledged change must survive a power cut; on macOS only fullfsync reaches the drive.
    db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON")?;
    db.set_prepared_statement_cache_capacity(64);
    for (index, step) in MIGRATIONS.iter().enumerate().skip(done) {
        let transaction = db.transaction()?;
        transaction.execute_batch(step)?;
        transaction.pragma_update(None, "user_version", index + 1)?;
        transaction.commit()?;
    }
    Ok(db)
}

pub(super) fn open_read_only(path: &Path) -> Result<Connection> {
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    ensure!(
        version(&db)? == MIGRATIONS.len(),
        "it has an earlier format; start the supervisor once to migrate it"
    );
    Ok(db)
}

fn version(db: &Connection) -> Result<usize> {
    let version: usize = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(version <= MIGRATIONS.len(), "it has format {version}, from a later OpenComb; upgrade this one");
    Ok(version)
}

impl Ruche {
    pub(super) fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.db.prepare_cached(sql)?.query_and_then(values, read)?.collect()
    }

    pub(super) fn row<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.rows(sql, values, read)?.into_iter().next())
    }

    pub(super) fn count(&self, sql: &str, values: impl Params) -> Result<u32> {
        Ok(self.db.prepare_cached(sql)?.query_row(values, |row| row.get(0))?)
    }

    /// Says whether any row changed.
    pub(super) fn change(&self, sql: &str, values: impl Params) -> Result<bool> {
        Ok(self.db.prepare_cached(sql)?.execute(values)? > 0)
    }
}

/// A column that holds a name, or one of an enum's words.
pub(super) fn word<T: FromStr<Err: Into<anyhow::Error>>>(row: &Row, column: &str) -> Result<T> {
    row.get::<_, String>(column)?.parse().map_err(Into::into)
}

pub(super) fn optional_word<T: FromStr<Err: Into<anyhow::Error>>>(
    row: &Row,
    column: &str,
) -> Result<Option<T>> {
    row.get::<_, Option<String>>(column)?.map(|text| text.parse().map_err(Into::into)).transpose()
}

pub(super) fn json<T: DeserializeOwned>(row: &Row, column: &str) -> Result<T> {
    Ok(serde_json::from_str(&row.get::<_, String>(column)?)?)
}
