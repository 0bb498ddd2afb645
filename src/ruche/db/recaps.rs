//! What has happened since some time. Spending is a difference of running totals, so its cost does not grow with the span.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::params;

use crate::model::records::{Recap, Spending};
use crate::ruche::database::Database;
use crate::ruche::row::Row;

const KEPT_MILLISECONDS: i64 = 30 * 24 * 3600 * 1000;

#[derive(Default)]
struct Total {
    input: u64,
    output: u64,
    cost: f64,
    unpriced: i64,
}

#[derive(Clone, Copy)]
pub struct Recaps<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl Recaps<'_> {
    pub(super) fn count_spending(
        &self,
        input: u64,
        output: u64,
        cost: Option<f64>,
        unpriced: i64,
    ) -> Result<()> {
        let now = self.db.millisecond();
        // Always after the last row, so that a clock which goes back loses nothing.
        let add = "INSERT INTO running_totals
            SELECT MAX(?1, time + 1), input + ?2, output + ?3, cost + IFNULL(?4, 0), unpriced + ?5
            FROM running_totals ORDER BY time DESC LIMIT 1";
        self.db.change(add, params![now, input, output, cost, unpriced])?;
        // Not soon after a leap of the clock, which may be taken back.
        let prune =
            "DELETE FROM running_totals WHERE time < (SELECT MAX(time) FROM running_totals WHERE time <= ?)
            AND NOT EXISTS (SELECT 1 FROM ruche WHERE clock_leapt > ?)";
        let oldest = now - KEPT_MILLISECONDS;
        self.db.change(prune, params![oldest, Timestamp::from_millisecond(oldest)?]).map(drop)
    }

    pub fn since(&self, time: Timestamp) -> Result<Recap> {
        let first = self.db.value("SELECT MIN(time) FROM running_totals", [])?.unwrap_or(0);
        let since = time.as_millisecond().max(first).max(self.db.millisecond() - KEPT_MILLISECONDS);
        let ended = |state: &str| {
            let sql = "SELECT COUNT(*) FROM missions INDEXED BY missions_by_end
                WHERE ended > ? AND state = ? AND goal IS NULL";
            self.db.count(sql, params![since, state])
        };
        let merged = "SELECT COUNT(*) FROM missions INDEXED BY missions_by_merge
            WHERE delivered > ? AND decision = 'merged' AND goal IS NULL";
        let (then, now) = (self.total_at(since)?, self.total_at(i64::MAX)?);
        Ok(Recap {
            since: Timestamp::from_millisecond(since)?,
            done: ended("done")?,
            merged: self.db.count(merged, [since])?,
            failed: ended("failed")?,
            spending: Spending {
                input_tokens: now.input - then.input,
                output_tokens: now.output - then.output,
                cost_usd: Some(now.cost - then.cost).filter(|cost| *cost > 0.0),
                unpriced_tokens: (now.unpriced - then.unpriced).try_into().unwrap_or(0),
            },
        })
    }

    fn total_at(&self, time: i64) -> Result<Total> {
        let sql = "SELECT input, output, cost, unpriced FROM running_totals WHERE time <= ? ORDER BY time DESC LIMIT 1";
        let read = |row: &Row| {
            Ok(Total { input: row.get(0)?, output: row.get(1)?, cost: row.get(2)?, unpriced: row.get(3)? })
        };
        Ok(self.db.row(sql, [time], read)?.unwrap_or_default())
    }
}
