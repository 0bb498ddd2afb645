//! Cycles: each is committed before it starts, so that a crash can cut one but never repeat it.

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::{Row, params};

use super::database::{json, word};
use super::{Ruche, now};
use crate::base::name::Name;
use crate::model::ids::CycleId;
use crate::model::mission::Verified;
use crate::model::records::{Cycle, CycleState, PAGE, Phare, Spending};
use crate::model::teinte::Teinte;

const SELECT: &str =
    "SELECT id, bee, mission, state, started, ended, input_tokens, output_tokens, cost_usd, reason, teinte,
    (SELECT title FROM missions WHERE id = mission) AS title FROM cycles";

#[derive(Debug)]
pub struct Ending {
    pub state: CycleState,
    pub reason: Option<String>,
    pub report: String,
    /// The bee says that the whole mission is done.
    pub finished: bool,
}

impl Ending {
    pub fn without_report(state: CycleState, reason: String) -> Self {
        Self { state, reason: Some(reason), report: String::new(), finished: false }
    }
}

impl Ruche {
    /// `phares` are those in its instructions.
    pub fn begin_cycle(&self, mission: &Verified, round: u32, phares: &[Phare]) -> Result<CycleId> {
        let terms = mission.terms();
        self.atomically(|| {
            self.change(
                "INSERT INTO cycles (bee, mission, revision, round, state, started) VALUES (?, ?, ?, ?, 'running', ?)",
                params![&*terms.bee, terms.mission, terms.revision, round, now()],
            )?;
            let id = CycleId(self.db.last_insert_rowid());
            self.count_cycle(&terms.bee, now())?;
            self.change("UPDATE bees SET last_cycle = ? WHERE name = ?", params![id, &*terms.bee])?;
            self.change("UPDATE missions SET state = 'running', runs = runs + 1, due = NULL, reason = NULL WHERE id = ?", [terms.mission])?;
            phares.iter().try_for_each(|phare| self.mark_delivered(phare.id, &terms.bee))?;
            Ok(id)
        })
    }

    pub fn end_cycle(&self, id: CycleId, Ending { state, reason, report, .. }: &Ending) -> Result<()> {
        self.change(
            "UPDATE cycles SET state = ?, reason = ?, report = NULLIF(?, ''), ended = ? WHERE id = ?",
            params![state.to_string(), reason, report, now(), id],
        )?;
        self.change(
            "UPDATE missions SET runs = runs - ?, failed_runs = failed_runs + ? WHERE id = (SELECT mission FROM cycles WHERE id = ?)",
            params![*state == CycleState::Deferred, *state == CycleState::Failed, id],
        )
        .map(drop)
    }

    /// A running cycle has a reason only once somebody has stopped it.
    pub fn note_stop(&self, id: CycleId, reason: &str) -> Result<()> {
        self.change("UPDATE cycles SET reason = ? WHERE id = ? AND state = 'running'", params![reason, id])
            .map(drop)
    }

    pub fn set_cycle_teinte(&self, id: CycleId, teinte: &Teinte) -> Result<()> {
        self.change("UPDATE cycles SET teinte = ? WHERE id = ?", params![serde_json::to_string(teinte)?, id])
            .map(drop)
    }

    pub fn cycle(&self, id: CycleId) -> Result<Cycle> {
        self.row(&format!("{SELECT} WHERE id = ?"), [id], read)?
            .with_context(|| format!("there is no cycle {id}; see `opencomb cycle list`"))
    }

    pub fn report(&self, id: CycleId) -> Result<Option<String>> {
        Ok(self.row("SELECT report FROM cycles WHERE id = ?", [id], |row| Ok(row.get(0)?))?.flatten())
    }

    pub fn cycles(&self, before: Option<CycleId>) -> Result<Vec<Cycle>> {
        self.rows(
            &format!("{SELECT} WHERE id < ? ORDER BY id DESC LIMIT {PAGE}"),
            [before.map_or(i64::MAX, |id| id.0)],
            read,
        )
    }

    pub fn running_cycles(&self) -> Result<Vec<Cycle>> {
        self.rows(&format!("{SELECT} WHERE state = 'running' ORDER BY id"), [], read)
    }

    /// When the oldest of the bee's last `count` cycles began, if it has flown that many.
    pub fn start_of_recent(&self, bee: &Name, count: usize) -> Result<Option<Timestamp>> {
        let sql = "SELECT started FROM cycles WHERE bee = ? ORDER BY id DESC LIMIT 1 OFFSET ?";
        self.row(sql, params![&**bee, count - 1], |row| Ok(row.get(0)?))
    }
}

fn spending(row: &Row) -> Result<Spending> {
    let (input_tokens, output_tokens, cost_usd): (u64, u64, Option<f64>) =
        (row.get("input_tokens")?, row.get("output_tokens")?, row.get("cost_usd")?);
    let unpriced_tokens = if cost_usd.is_some() { 0 } else { input_tokens + output_tokens };
    Ok(Spending { input_tokens, output_tokens, cost_usd, unpriced_tokens })
}

fn read(row: &Row) -> Result<Cycle> {
    Ok(Cycle {
        id: row.get("id")?,
        state: word(row, "state")?,
        bee: word(row, "bee")?,
        mission: row.get("mission")?,
        title: row.get("title")?,
        started: row.get("started")?,
        ended: row.get("ended")?,
        spending: spending(row)?,
        reason: row.get("reason")?,
        teinte: json(row, "teinte")?,
    })
}
