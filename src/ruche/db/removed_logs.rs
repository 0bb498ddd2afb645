//! Why each log that is gone was removed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::params;

use super::cycles::Cycles;
use super::swarmlets::no_run;
use crate::model::records::LogId;
use crate::ruche::database::Database;
use crate::ruche::layout::Layout;

#[derive(Clone, Copy)]
pub struct RemovedLogs<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) layout: &'a Layout,
}

impl RemovedLogs<'_> {
    pub fn record(&self, logs: &[(PathBuf, String)]) -> Result<()> {
        self.db.atomically(|| {
            logs.iter().try_for_each(|(path, reason)| {
                self.db
                    .change(
                        "REPLACE INTO removed_logs VALUES (?, ?, ?)",
                        params![name(path), self.db.now(), reason],
                    )
                    .map(drop)
            })
        })
    }

    /// When and why a log was removed. Nothing, for one that is there or has yet to be written.
    pub fn find(&self, id: &LogId) -> Result<Option<(Timestamp, String)>> {
        let path = self.layout.log(id);
        if path.exists() {
            return Ok(None);
        }
        let sql = "SELECT removed, reason FROM removed_logs WHERE name = ?";
        let recorded = self.db.row(sql, [name(&path)], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let unexplained = match id {
            LogId::Cycle(cycle) => Cycles { db: self.db }.get(*cycle)?.ended,
            LogId::Swarmlet(run) => Some(
                self.db
                    .value("SELECT started FROM runs WHERE id = ?", [run])?
                    .with_context(|| no_run(*run))?,
            ),
            LogId::Check(_) => Some(self.db.now()),
            LogId::Summariser(_) | LogId::Gateway(_) | LogId::Merged => None,
        };
        let why = "it was left out of a backup, deleted by hand, or could not be written";
        Ok(recorded.or(unexplained.map(|time| (time, why.to_owned()))))
    }
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
