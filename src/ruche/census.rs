//! Counts over the ruche's whole history. It has a connection of its own, so that the event loop never waits for it.

use std::collections::HashMap;

use anyhow::Result;

use super::database::Database;
use super::layout::Layout;
use crate::model::records::Spending;

/// By the word that the database has for each state.
pub type Counts = HashMap<String, u64>;

pub struct Census {
    pub cycles: Counts,
    pub missions: Counts,
    pub stages: Counts,
    /// Missions, by the state of their last check.
    pub last_checks: Counts,
    pub checks_run: u64,
    pub bees_spending: Spending,
    pub cells_spending: Spending,
}

impl Census {
    pub fn take(layout: &Layout) -> Result<Self> {
        let db = Database::open_read_only(&layout.database())?;
        let counts = |table: &str, word: &str| -> Result<Counts> {
            let sql = format!("SELECT {word}, COUNT(*) FROM {table} WHERE {word} IS NOT NULL GROUP BY 1");
            Ok(db.rows(&sql, [], |row| Ok(row.tuple()?))?.into_iter().collect())
        };
        let spending = |table: &str| -> Result<Spending> {
            let sql = format!("SELECT {} FROM {table}", super::db::SUMS);
            Ok(db.row(&sql, [], super::db::read_spending)?.unwrap_or_default())
        };
        db.atomically(|| {
            Ok(Self {
                cycles: counts("cycles", "state")?,
                missions: counts("missions", "state")?,
                stages: counts("missions", "stage")?,
                last_checks: counts("missions", "last_check ->> 'state'")?,
                checks_run: db.count("SELECT MAX(id) FROM checks", [])?.into(),
                bees_spending: spending("spending")?,
                cells_spending: spending("cell_spending")?,
            })
        })
    }
}
