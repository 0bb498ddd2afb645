//! Removes old logs: each hour, when the settings change, and when they pass their size. Never one that is being written.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::task::spawn_blocking;

use super::core::{Core, Handle};
use crate::protocol::{LineKind, LogId, LogLine, LogPage};
use crate::ruche::{self, StoredLog};

const PERIOD: Duration = Duration::from_secs(3600);
/// For each turn of the core's thread.
const MOST_AT_ONCE: usize = 200;

#[derive(Default)]
pub struct Retention {
    /// Nothing, when a sweep is due.
    pub swept: Option<Instant>,
    sweeping: bool,
    /// What the last sweep left, and what has been closed since.
    bytes: u64,
    grown: bool,
}

impl Retention {
    pub fn add(&mut self, bytes: u64) {
        (self.bytes, self.grown) = (self.bytes + bytes, true);
    }
}

impl Core {
    pub fn tend_logs(&mut self) {
        let (retention, most) = (&mut self.retention, (self.ruche.config.logs.total_mib.get() as u64) << 20);
        let due = retention.swept.is_none_or(|swept| swept.elapsed() > PERIOD);
        if retention.sweeping || !(due || retention.grown && retention.bytes > most) {
            return;
        }
        *retention = Retention { swept: Some(Instant::now()), sweeping: true, bytes: 0, grown: false };
        let handle = self.handle.clone();
        tokio::spawn(async move {
            let left = sweep(&handle).await.inspect_err(|error| tracing::error!("{error:#}"));
            let end = move |core: &mut Core| {
                core.retention.sweeping = false;
                match left {
                    Ok(left) => core.retention.bytes += left,
                    Err(error) if ruche::lacks_room(&error) => core.retention.swept = None,
                    Err(_) => {}
                }
                Ok(())
            };
            handle.read(end).await
        });
    }

    /// The page that stands for a log that is gone. Its one line is for clients that know only of lines.
    pub fn removed_log(&self, id: &LogId) -> Result<Option<LogPage>> {
        Ok(self.ruche.log_removal(id)?.map(|(time, reason)| {
            let text = format!("this log was removed: {reason}");
            let lines = vec![LogLine { offset: 0, time, kind: LineKind::Note, text }];
            LogPage { lines, removed: Some(reason), ..LogPage::default() }
        }))
    }

    /// The reasons are committed first, or owed if only the removal can make room for them. One that was written to since is kept.
    fn remove_logs(&mut self, logs: Vec<(StoredLog, String)>) -> Result<()> {
        let in_use = self.logs_in_use();
        let idle = |log: &StoredLog| {
            !in_use.contains(&log.path) && log.path.metadata().is_ok_and(|found| found.len() == log.bytes)
        };
        let logs: Vec<_> =
            logs.into_iter().filter(|(log, _)| idle(log)).map(|(log, reason)| (log.path, reason)).collect();
        let reasons = logs.clone();
        self.insist(move |core| core.ruche.record_removals(&reasons))?;
        Ok(logs.iter().try_for_each(|(path, _)| fs::remove_file(path))?)
    }

    fn logs_in_use(&self) -> Vec<PathBuf> {
        let ids = (self.flights.keys().map(|cycle| LogId::Cycle(*cycle)))
            .chain(self.folds.keys().cloned().map(LogId::Summariser))
            .chain(self.runs.keys().map(|run| LogId::Swarmlet(*run)))
            .chain(self.cells.list().into_iter().map(|cell| LogId::Gateway(cell.name)));
        ids.map(|id| self.ruche.layout.log(&id)).collect()
    }
}

/// Gives the bytes that remain.
async fn sweep(core: &Handle) -> Result<u64> {
    let layout = core.read(|core| Ok(core.ruche.layout.clone())).await?;
    let logs = spawn_blocking(move || layout.stored_logs()).await?;
    let (in_use, config) = core.read(|core| Ok((core.logs_in_use(), core.ruche.config.clone()))).await?;
    let (mut expired, left) = ruche::expired(logs, &in_use, &config);
    while !expired.is_empty() {
        let some: Vec<_> = expired.drain(..expired.len().min(MOST_AT_ONCE)).collect();
        core.read(move |core| core.remove_logs(some)).await?;
    }
    Ok(left)
}
