//! Cycles: each is committed before it starts, so that a crash can cut one but never repeat it.

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::{Row, params};

use super::database::word;
use super::{Ruche, now};
use crate::mission::Verified;
use crate::protocol::{Cycle, CycleState, MissionState, PAGE, Spending};

const SELECT: &str =
    "SELECT id, bee, mission, state, started, ended, input_tokens, output_tokens, cost_usd, reason,
    (SELECT title FROM missions WHERE id = mission) AS title FROM cycles";

#[derive(Debug)]
pub struct Ending {
    pub state: CycleState,
    pub reason: Option<String>,
    pub report: String,
    pub cost_usd: Option<f64>,
}

impl Ending {
    pub fn without_report(state: CycleState, reason: String) -> Self {
        Self { state, reason: Some(reason), report: String::new(), cost_usd: None }
    }
}

impl Ruche {
    pub fn begin_cycle(&self, mission: &Verified) -> Result<i64> {
        let terms = mission.terms();
        self.atomically(|| {
            self.change(
                "INSERT INTO cycles (bee, mission, revision, run, state, started) VALUES (?, ?, ?, ?, 'running', ?)",
                params![&*terms.bee, terms.mission, terms.revision, mission.run(), now()],
            )?;
            let id = self.db.last_insert_rowid();
            self.change("UPDATE bees SET last_cycle = ? WHERE name = ?", params![id, &*terms.bee])?;
            self.set_mission_state(terms.mission, MissionState::Running, None)?;
            Ok(id)
        })
    }

    pub fn count_tokens(&self, id: i64, input: u64, output: u64) -> Result<()> {
        let sql = "UPDATE cycles SET input_tokens = input_tokens + ?, output_tokens = output_tokens + ? WHERE id = ?";
        self.change(sql, params![input, output, id]).map(drop)
    }

    /// `closing` says that the mission ends with this cycle.
    pub fn end_cycle(&self, id: i64, ending: &Ending, closing: bool) -> Result<()> {
        let Ending { state, reason, report, cost_usd } = ending;
        self.change(
            "UPDATE cycles SET state = ?, reason = ?, report = NULLIF(?, ''), cost_usd = ?, closing = ?, ended = ? WHERE id = ?",
            params![state.to_string(), reason, report, cost_usd, closing, now(), id],
        )
        .map(drop)
    }

    pub fn cycle(&self, id: i64) -> Result<Cycle> {
        self.row(&format!("{SELECT} WHERE id = ?"), [id], read)?
            .with_context(|| format!("there is no cycle {id}; see `opencomb cycle list`"))
    }

    pub fn report(&self, id: i64) -> Result<Option<String>> {
        Ok(self.row("SELECT report FROM cycles WHERE id = ?", [id], |row| Ok(row.get(0)?))?.flatten())
    }

    pub fn cycles(&self, before: Option<i64>) -> Result<Vec<Cycle>> {
        self.rows(
            &format!("{SELECT} WHERE id < ? ORDER BY id DESC LIMIT {PAGE}"),
            [before.unwrap_or(i64::MAX)],
            read,
        )
    }

    pub fn running_cycles(&self) -> Result<Vec<Cycle>> {
        self.rows(&format!("{SELECT} WHERE state = 'running' ORDER BY id"), [], read)
    }

    pub fn spending_since(&self, start: Timestamp) -> Result<Spending> {
        let sql = "SELECT IFNULL(SUM(input_tokens), 0) AS input_tokens, IFNULL(SUM(output_tokens), 0) AS output_tokens,
                   SUM(cost_usd) AS cost_usd FROM cycles WHERE started >= ?";
        Ok(self.row(sql, [start], spending)?.unwrap_or_default())
    }
}

fn spending(row: &Row) -> Result<Spending> {
    Ok(Spending {
        input_tokens: row.get("input_tokens")?,
        output_tokens: row.get("output_tokens")?,
        cost_usd: row.get("cost_usd")?,
    })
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
    })
}
