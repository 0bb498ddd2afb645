//! Whether the database's file is sound. It has a connection of its own, since an open one answers from its cache.

use std::os::unix::fs::MetadataExt;

use anyhow::Result;
use rusqlite::{Connection, OpenFlags};

use super::failures::is_database_damage;
use super::layout::Layout;
use crate::base::text;

impl Layout {
    /// What is wrong with it, if anything. It reads the whole file, so it is not for the event loop.
    pub fn database_damage(&self) -> Result<Option<String>> {
        if !self.database().try_exists()? {
            return Ok(Some("its file is gone".to_owned()));
        }
        let check = || -> Result<String> {
            let connection = Connection::open_with_flags(self.database(), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            // SQLite takes an emptied file for a new database.
            if !connection.table_exists(None, "ruche")? {
                return Ok("it has lost its tables".to_owned());
            }
            Ok(connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?)
        };
        match check() {
            Ok(verdict) if verdict == "ok" => Ok(None),
            Ok(verdict) => Ok(Some(text::shorten(verdict.lines().last().unwrap_or_default(), 200))),
            Err(error) if is_database_damage(&error) => Ok(Some(error.to_string())),
            Err(error) => Err(error),
        }
    }

    /// Any write to its file changes this. The first part changes only if another file takes its place.
    pub fn database_stamp(&self) -> Option<(u64, [i64; 2])> {
        let found = self.database().metadata().ok()?;
        Some((found.ino(), [found.ctime(), found.ctime_nsec()]))
    }
}
