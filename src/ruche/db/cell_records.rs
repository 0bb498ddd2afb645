//! What the ruche keeps about Cells: which of root's changes it has journalled, who has yet to sign in, and spending.

use std::collections::HashSet;

use anyhow::Result;
use jiff::civil::Date;
use rusqlite::params;

use super::missions::read as read_mission;
use super::spending::read as read_spending;
use crate::base::name::Name;
use crate::model::author::Author;
use crate::model::records::{CellDay, DayOfSpending, Mission, Spending};
use crate::ruche::database::{Database, word};

#[derive(Clone, Copy)]
pub struct CellRecords<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl CellRecords<'_> {
    pub fn known_events(&self) -> Result<HashSet<String>> {
        Ok(self.db.rows("SELECT id FROM host_events", [], |row| Ok(row.get(0)?))?.into_iter().collect())
    }

    /// False if it was known already.
    pub fn add_event(&self, id: &str) -> Result<bool> {
        self.db.change("INSERT OR IGNORE INTO host_events VALUES (?)", [id])
    }

    /// Whether its employee has yet to sign in.
    pub fn is_new(&self, cell: &Name) -> Result<bool> {
        Ok(self.db.count("SELECT COUNT(*) FROM new_cells WHERE cell = ?", [&**cell])? > 0)
    }

    pub fn set_new(&self, cell: &Name, is_new: bool) -> Result<()> {
        let sql =
            if is_new { "REPLACE INTO new_cells VALUES (?)" } else { "DELETE FROM new_cells WHERE cell = ?" };
        self.db.change(sql, [&**cell]).map(drop)
    }

    /// Its missions that wait, and its schedules.
    pub fn standing_orders(&self, author: &Author) -> Result<Vec<Mission>> {
        let sql = "SELECT * FROM missions INDEXED BY missions_by_author WHERE author = ? AND round_of IS NULL
            AND (state IN ('proposed', 'approved', 'scheduled') OR state = 'running' AND limits ->> 'schedule' IS NOT NULL)";
        self.db.rows(sql, [author], read_mission)
    }

    /// A day's figures never go down, whatever a keeper says later.
    pub fn record_spending(
        &self,
        cell: &Name,
        DayOfSpending { day, spending }: &DayOfSpending,
    ) -> Result<()> {
        let Spending { input_tokens, output_tokens, cost_usd, unpriced_tokens } = spending;
        let sql = "INSERT INTO cell_spending VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET
            input = MAX(input, ?3), output = MAX(output, ?4), cost = COALESCE(MAX(cost, ?5), cost, ?5),
            unpriced = MAX(unpriced, ?6)";
        let values =
            params![day.to_string(), &**cell, input_tokens, output_tokens, cost_usd, unpriced_tokens];
        self.db.change(sql, values).map(drop)
    }

    /// Newest first.
    pub fn spending_since(&self, first: Date) -> Result<Vec<CellDay>> {
        let sql = "SELECT input, output, cost, unpriced, day, cell FROM cell_spending WHERE day >= ? ORDER BY day DESC, cell";
        self.db.rows(sql, [first.to_string()], |row| {
            Ok(CellDay { cell: word(row, "cell")?, day: word(row, "day")?, spending: read_spending(row)? })
        })
    }
}
