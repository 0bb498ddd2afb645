//! Removes old logs: each hour, when the settings change, and when they pass their size. Never one that is being written.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use tokio::task::spawn_blocking;

use crate::ruche::Ruche;
use crate::ruche::logs::{StoredLog, expired};
use crate::supervisor::events::Event;
use crate::supervisor::mailbox::Mailbox;

const PERIOD: SignedDuration = SignedDuration::from_hours(1);
/// For each turn of the event loop.
const MOST_AT_ONCE: usize = 200;

#[derive(Default)]
pub struct Retention {
    /// Nothing, when a sweep is due.
    swept: Option<Timestamp>,
    sweeping: bool,
    /// What the last sweep left, and what has been closed since.
    bytes: u64,
    grown: bool,
}

impl Retention {
    pub fn add(&mut self, bytes: u64) {
        self.bytes += bytes;
        self.grown = true;
    }

    pub fn sweep_soon(&mut self) {
        self.swept = None;
    }

    pub fn list_logs_if_due(&mut self, ruche: &Ruche, mailbox: &Mailbox) {
        let now = ruche.db.now();
        let too_large = self.grown && self.bytes > (ruche.config.logs.total_mib.get() as u64) << 20;
        if self.sweeping
            || !(too_large || self.swept.is_none_or(|swept| swept.duration_until(now).abs() > PERIOD))
        {
            return;
        }
        *self = Self { swept: Some(now), sweeping: true, bytes: 0, grown: false };
        let layout = ruche.layout.clone();
        let mailbox = mailbox.clone();
        spawn_blocking(move || mailbox.send(Event::LogsListed(layout.stored_logs())));
    }

    /// Gives the logs to remove.
    pub fn choose(
        &mut self,
        ruche: &Ruche,
        logs: Vec<StoredLog>,
        in_use: &[PathBuf],
        now: Option<Timestamp>,
    ) -> Vec<(StoredLog, String)> {
        let (expired, left) = expired(logs, in_use, &ruche.config, now);
        self.bytes += left;
        self.sweeping = !expired.is_empty();
        expired
    }

    /// The first few, each with its reason; the rest come back as an event. One that was written to since is kept.
    pub fn take_some(
        &mut self,
        mailbox: &Mailbox,
        mut expired: Vec<(StoredLog, String)>,
        in_use: &[PathBuf],
    ) -> Vec<(PathBuf, String)> {
        let some = expired.split_off(expired.len().saturating_sub(MOST_AT_ONCE));
        self.sweeping = !expired.is_empty();
        if self.sweeping {
            mailbox.send(Event::LogsExpired(expired));
        }
        let is_idle = |log: &StoredLog| {
            !in_use.contains(&log.path) && log.path.metadata().is_ok_and(|found| found.len() == log.bytes)
        };
        some.into_iter().filter(|(log, _)| is_idle(log)).map(|(log, reason)| (log.path, reason)).collect()
    }
}
