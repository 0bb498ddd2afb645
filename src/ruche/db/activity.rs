//! The last day's pulse, for sparklines: counted as it happens, so that reading it never walks the history.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::params;

use crate::base::name::Name;
use crate::model::records::Activity;
use crate::ruche::database::Database;

const SLOT_SECONDS: i64 = 600;
const SLOTS_AN_HOUR: i64 = 6;
const HOURS: usize = 24;
const SLOTS_A_DAY: i64 = SLOTS_AN_HOUR * HOURS as i64;
const SLOTS_OF_A_BEE: usize = 8;

fn slot(time: Timestamp) -> i64 {
    time.as_second() / SLOT_SECONDS
}

#[derive(Clone, Copy)]
pub struct ActivityLog<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl ActivityLog<'_> {
    pub fn count_cycle(&self, bee: &Name) -> Result<()> {
        self.db.change("DELETE FROM activity WHERE slot <= ?", [slot(self.db.now()) - SLOTS_A_DAY])?;
        self.add(bee, 1, 0)
    }

    pub fn count_call(&self, bee: &Name, tokens: u64) -> Result<()> {
        self.add(bee, 0, tokens)
    }

    pub fn last_day(&self) -> Result<Activity> {
        let mut activity = Activity { cycles: vec![0; HOURS], tokens: vec![0; HOURS], ..Activity::default() };
        let hours: Vec<(usize, u64, u64)> = self.db.rows(
            "SELECT (?1 - slot) / ?2, SUM(cycles), SUM(tokens) FROM activity WHERE slot <= ?1 AND slot > ?1 - ?3 GROUP BY 1",
            [slot(self.db.now()), SLOTS_AN_HOUR, SLOTS_A_DAY],
            |row| Ok(row.tuple()?),
        )?;
        for (ago, cycles, tokens) in hours {
            (activity.cycles[HOURS - 1 - ago], activity.tokens[HOURS - 1 - ago]) = (cycles, tokens);
        }
        let slots: Vec<(usize, String, u64)> = self.db.rows(
            "SELECT ?1 - slot, bee, cycles + calls FROM activity WHERE slot <= ?1 AND slot > ?1 - ?2",
            [slot(self.db.now()), SLOTS_OF_A_BEE as i64],
            |row| Ok(row.tuple()?),
        )?;
        for (ago, bee, beats) in slots {
            activity.bees.entry(bee.parse()?).or_insert(vec![0; SLOTS_OF_A_BEE])[SLOTS_OF_A_BEE - 1 - ago] =
                beats;
        }
        Ok(activity)
    }

    fn add(&self, bee: &Name, cycles: u32, tokens: u64) -> Result<()> {
        self.db
            .change(
                "INSERT INTO activity VALUES (?1, ?2, ?3, ?4 > 0, ?4) ON CONFLICT DO UPDATE SET
                 cycles = cycles + ?3, calls = calls + (?4 > 0), tokens = tokens + ?4",
                params![slot(self.db.now()), &**bee, cycles, tokens],
            )
            .map(drop)
    }
}
