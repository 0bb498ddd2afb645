//! Removes old logs: each hour, when the settings change, and when they pass their size. Never one that is being written.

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
        let mut some: Vec<(StoredLog, String)> = expired.drain(..expired.len().min(MOST_AT_ONCE)).collect();
        let remove = move |core: &mut Core| {
            let in_use = core.logs_in_use();
            some.retain(|(log, _)| !in_use.contains(&log.path));
            core.ruche.remove_logs(some)
        };
        core.read(remove).await?;
    }
    Ok(left)
}
