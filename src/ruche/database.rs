//! The SQLite file: its migrations, its transactions, and the time that stamps its rows.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::mem;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, Params};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::row::{ColumnNames, Row};

/// Append only: a released step never changes. The count is the ruche's format version.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
    include_str!("migrations/4.sql"),
    include_str!("migrations/5.sql"),
    include_str!("migrations/6.sql"),
    include_str!("migrations/7.sql"),
];
/// How long a write waits while another program holds the database.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Database {
    connection: Connection,
    now: Cell<Timestamp>,
    writable: Cell<bool>,
    /// How many transactions are open, one inside the other.
    depth: Cell<u32>,
    /// Whether the next commit should wait for the drive, and whether SQLite is set to.
    wants_sync: Cell<bool>,
    syncs: Cell<bool>,
    /// A commit has not reached the drive yet.
    unsynced: Cell<bool>,
    changed_missions: Arc<Mutex<ChangedRows>>,
    _migrated_copy: Option<TempDir>,
}

impl Database {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let mut connection = Connection::open(path)?;
        connection.busy_timeout(PATIENCE)?;
        let done = version(&connection)?;
        // An acknowledged change must survive a power cut; on macOS only fullfsync reaches the drive.
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON",
        )?;
        connection.set_prepared_statement_cache_capacity(128);
        for (index, step) in MIGRATIONS.iter().enumerate().skip(done) {
            let transaction = connection.transaction()?;
            transaction.execute_batch(step)?;
            transaction.pragma_update(None, "user_version", index + 1)?;
            transaction.commit()?;
        }
        let mut database = Self::over(connection, true);
        let changed = database.changed_missions.clone();
        database.connection.update_hook(Some(move |_, _: &str, table: &str, row| {
            if table == "missions" {
                changed.lock().add(row);
            }
        }))?;
        Ok(database)
    }

    /// A database of an earlier format is read through a migrated copy, since only a supervisor may change it.
    pub(super) fn open_read_only(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        if version(&connection)? == MIGRATIONS.len() {
            return Ok(Self::over(connection, false));
        }
        let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().permissions(private).tempdir()?;
        let copy = folder.path().join("ruche.db");
        Self::copy(path, &copy)?;
        Ok(Self { _migrated_copy: Some(folder), ..Self::over(Self::open(&copy)?.connection, false) })
    }

    /// As it is at one commit, and in its own format.
    pub(super) fn copy(from: &Path, to: &Path) -> Result<()> {
        let to =
            to.to_str().with_context(|| format!("{} is not UTF-8; choose another folder", to.display()))?;
        let source = Connection::open_with_flags(from, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        source.execute("VACUUM INTO ?", [to]).map(drop).context("cannot copy the database")
    }

    fn over(connection: Connection, writable: bool) -> Self {
        Self {
            connection,
            now: Cell::new(Timestamp::now()),
            writable: Cell::new(writable),
            depth: Cell::new(0),
            wants_sync: Cell::new(true),
            syncs: Cell::new(true),
            unsynced: Cell::new(false),
            changed_missions: Arc::default(),
            _migrated_copy: None,
        }
    }

    /// The supervisor gives the time with each event, so nothing that decides reads a clock.
    pub fn set_time(&self, now: Timestamp) {
        self.now.set(now);
    }

    /// To the second, so that stored times sort as text.
    pub fn now(&self) -> Timestamp {
        Timestamp::constant(self.now.get().as_second(), 0)
    }

    /// For a time that is compared with a client's.
    pub(super) fn millisecond(&self) -> i64 {
        self.now.get().as_millisecond()
    }

    /// Commits all of `work` or none of it. Calls may nest.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.begin()?;
        self.end(work())
    }

    /// For work that cannot be a closure. `end` must follow.
    pub fn begin(&self) -> Result<()> {
        let statement = match (self.depth.get(), self.writable.get()) {
            // A transaction that reads first would fail at its first write, instead of waiting for another writer.
            (0, true) => self.choose_sync().map(|()| "BEGIN IMMEDIATE")?,
            (0, false) => "BEGIN",
            _ => "SAVEPOINT work",
        };
        self.connection.prepare_cached(statement)?.execute([])?;
        self.depth.update(|depth| depth + 1);
        Ok(())
    }

    /// Keeps what was done since `begin` only if it went well.
    pub fn end<T>(&self, outcome: Result<T>) -> Result<T> {
        self.depth.update(|depth| depth.saturating_sub(1));
        let (keep, undo) = match self.depth.get() {
            0 => ("COMMIT", "ROLLBACK"),
            _ => ("RELEASE work", "ROLLBACK TO work; RELEASE work"),
        };
        let kept =
            outcome.and_then(|value| Ok(self.connection.prepare_cached(keep)?.execute([]).map(|_| value)?));
        if kept.is_err() {
            let _ = self.connection.execute_batch(undo);
        }
        kept
    }

    pub(super) fn is_in_transaction(&self) -> bool {
        self.depth.get() > 0
    }

    /// Undoes whatever a panic left half done.
    pub fn abandon(&self) {
        self.depth.set(0);
        self.writable.set(true);
        self.wants_sync.set(true);
        if !self.connection.is_autocommit() {
            let _ = self.connection.execute_batch("ROLLBACK");
        }
    }

    /// Any write inside `work` fails.
    pub fn reading<T>(&self, work: impl FnOnce() -> T) -> T {
        with_flag(&self.writable, false, work)
    }

    /// What `work` commits survives a crash at once, and a power cut after the next `sync` or ordinary commit.
    pub fn without_sync<T>(&self, work: impl FnOnce() -> T) -> T {
        self.unsynced.set(true);
        with_flag(&self.wants_sync, false, work)
    }

    pub fn sync(&self) -> Result<()> {
        if self.unsynced.get() {
            self.connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?;
            self.unsynced.set(false);
        }
        Ok(())
    }

    /// For a write that is tried again anyway: it fails at once while another program holds the database.
    pub fn without_waiting<T>(&self, work: impl FnOnce() -> T) -> T {
        let _ = self.connection.busy_timeout(Duration::ZERO);
        let outcome = work();
        let _ = self.connection.busy_timeout(PATIENCE);
        outcome
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        mut read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let names = ColumnNames::default();
        self.connection
            .prepare_cached(sql)?
            .query_and_then(values, |row| read(&Row::new(row, &names)))?
            .collect()
    }

    pub(super) fn row<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.rows(sql, values, read)?.into_iter().next())
    }

    /// The first column of the first row, unless it is null or there is no row.
    pub(super) fn value<T: rusqlite::types::FromSql>(
        &self,
        sql: &str,
        values: impl Params,
    ) -> Result<Option<T>> {
        Ok(self.row(sql, values, |row| Ok(row.get(0)?))?.flatten())
    }

    pub(super) fn count(&self, sql: &str, values: impl Params) -> Result<u32> {
        Ok(self.value(sql, values)?.unwrap_or(0))
    }

    /// Says whether any row changed.
    pub(super) fn change(&self, sql: &str, values: impl Params) -> Result<bool> {
        ensure!(self.writable.get(), "a request that only reads tried to change the ruche");
        if self.depth.get() == 0 {
            self.choose_sync()?;
        }
        // After some failures SQLite undoes the whole transaction, and what followed would be committed alone.
        ensure!(self.depth.get() == 0 || !self.connection.is_autocommit(), NotWritten);
        Ok(self.connection.prepare_cached(sql)?.execute(values)? > 0)
    }

    /// The rows that may have changed since the last call.
    pub(super) fn take_changed_missions(&self) -> ChangedRows {
        mem::replace(&mut self.changed_missions.lock(), ChangedRows::These(BTreeSet::new()))
    }

    pub(super) fn last_id(&self) -> i64 {
        self.connection.last_insert_rowid()
    }

    fn choose_sync(&self) -> Result<()> {
        let wanted = self.wants_sync.get();
        if self.syncs.get() != wanted {
            self.connection.pragma_update(None, "synchronous", if wanted { "FULL" } else { "NORMAL" })?;
            self.syncs.set(wanted);
        }
        Ok(())
    }
}

#[derive(Default)]
pub enum ChangedRows {
    #[default]
    Any,
    These(BTreeSet<i64>),
}

impl ChangedRows {
    /// Past this, reading them all again costs little more.
    const MOST: usize = 1000;

    fn add(&mut self, row: i64) {
        match self {
            Self::These(rows) if rows.len() < Self::MOST => drop(rows.insert(row)),
            _ => *self = Self::Any,
        }
    }
}

#[derive(Debug)]
pub struct NotWritten;

impl std::fmt::Display for NotWritten {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("the disk refused a write, so the whole change was undone")
    }
}

impl std::error::Error for NotWritten {}

fn with_flag<T>(flag: &Cell<bool>, value: bool, work: impl FnOnce() -> T) -> T {
    let before = flag.replace(value);
    let outcome = work();
    flag.set(before);
    outcome
}

fn version(connection: &Connection) -> Result<usize> {
    let version: usize = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(version <= MIGRATIONS.len(), "it has format {version}, from a later OpenComb; upgrade this one");
    Ok(version)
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

pub(super) fn optional_json<T: DeserializeOwned>(row: &Row, column: &str) -> Result<Option<T>> {
    Ok(row.get::<_, Option<String>>(column)?.map(|text| serde_json::from_str(&text)).transpose()?)
}
