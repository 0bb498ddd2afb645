//! Which logs are too old or too many.

use std::fs;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use crate::model::records::LogId;
use crate::ruche::config::Config;
use crate::ruche::layout::Layout;

pub struct StoredLog {
    pub path: PathBuf,
    pub bytes: u64,
    written: Timestamp,
}

impl StoredLog {
    pub fn is_of_a_cycle_before(&self, time: Timestamp) -> bool {
        let id = self.path.file_name().and_then(|name| Layout::log_named(name.to_str()?));
        matches!(id, Some(LogId::Cycle(_))) && self.written <= time
    }
}

impl Layout {
    /// The longest untouched first. It reads a whole folder, so it is not for the event loop.
    pub fn stored_logs(&self) -> Vec<StoredLog> {
        let stored = |entry: fs::DirEntry| {
            Self::log_named(entry.file_name().to_str()?)?;
            let found = entry.metadata().ok()?;
            let written = found.modified().ok()?.try_into().ok()?;
            Some(StoredLog { path: entry.path(), bytes: found.len(), written })
        };
        let mut logs: Vec<_> =
            fs::read_dir(self.logs()).into_iter().flatten().flatten().filter_map(stored).collect();
        logs.sort_by_key(|log| log.written);
        logs
    }
}

/// Those of `logs` that must go, each with its reason, and the bytes that then remain.
/// With no `now`, none goes for its age.
pub fn expired(
    logs: Vec<StoredLog>,
    in_use: &[PathBuf],
    config: &Config,
    now: Option<Timestamp>,
) -> (Vec<(StoredLog, String)>, u64) {
    let (days, mib) = (config.logs.keep_days.get(), config.logs.total_mib.get());
    let (oldest, most) =
        (now.map(|now| now - SignedDuration::from_hours(24 * days as i64)), (mib as u64) << 20);
    let mut total: u64 = logs.iter().map(|log| log.bytes).sum();
    // Some way under the limit, so that the next cycle does not bring this round again.
    let goal = if total > most { most / 10 * 9 } else { most };
    let mut expired = Vec::new();
    for log in logs.into_iter().filter(|log| !in_use.contains(&log.path)) {
        let reason = match (Some(log.written) < oldest, total > goal) {
            (true, _) => format!("it was older than logs.keep_days ({days})"),
            (false, true) => format!("the logs took more than logs.total_mib ({mib})"),
            (false, false) => break,
        };
        total -= log.bytes;
        expired.push((log, reason));
    }
    (expired, total)
}
