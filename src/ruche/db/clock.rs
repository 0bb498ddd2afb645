//! What the ruche remembers of the host's clock, and the stored times that a clock which ran ahead leaves behind.

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::params;

use super::missions::read;
use crate::ruche::database::Database;

#[derive(Clone, Copy)]
pub struct Clock<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl Clock<'_> {
    pub fn last_seen(&self) -> Result<Option<Timestamp>> {
        self.db.value("SELECT clock_seen FROM ruche", [])
    }

    pub fn last_leap(&self) -> Result<Option<Timestamp>> {
        self.db.value("SELECT clock_leapt FROM ruche", [])
    }

    pub fn note(&self, last_leap: Option<Timestamp>) -> Result<()> {
        self.db
            .change("UPDATE ruche SET clock_seen = ?, clock_leapt = ?", params![self.db.now(), last_leap])
            .map(drop)
    }

    /// No mission waits longer than its schedule says.
    pub fn rewind(&self) -> Result<()> {
        let now = self.db.now();
        for mission in self.db.rows("SELECT * FROM missions WHERE due > ?", [now], read)? {
            // With no schedule, it only waited to fetch its project again.
            let due = mission.limits.next_round(now, TimeZone::system())?;
            self.db.change("UPDATE missions SET due = MIN(due, ?) WHERE id = ?", params![due, mission.id])?;
        }
        Ok(())
    }

    /// What was spent in the future counts as spent now.
    pub fn bring_spending_back(&self) -> Result<()> {
        let millisecond = self.db.millisecond();
        let latest = "UPDATE OR REPLACE running_totals SET time = ?1
            WHERE time > ?1 AND time = (SELECT MAX(time) FROM running_totals)";
        self.db.change(latest, [millisecond])?;
        self.db.change("DELETE FROM running_totals WHERE time > ?", [millisecond]).map(drop)
    }
}
