//! Cycles: each is committed before it starts, so that a crash can cut one but never repeat it.

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::params;

use super::activity::ActivityLog;
use super::results::CycleResults;
use crate::base::name::Name;
use crate::model::ids::{CycleId, MissionId};
use crate::model::mission::Verified;
use crate::model::records::{Cycle, CycleState, PAGE, Spending};
use crate::model::teinte::Teinte;
use crate::ruche::database::{Database, json, word};
use crate::ruche::row::Row;

const SELECT: &str =
    "SELECT id, bee, mission, state, started, ended, input_tokens, output_tokens, cost_usd, reason, teinte,
    (SELECT title FROM missions WHERE id = mission) AS title FROM cycles";

/// The most cycles of one mission that an answer names.
pub const CYCLE_IDS: usize = 1000;

#[derive(Debug)]
pub struct Ending {
    pub state: CycleState,
    pub reason: Option<String>,
    pub report: String,
    /// The bee says that the whole mission is done.
    pub finished: bool,
}

impl Ending {
    /// A cycle whose work could not be handed in has failed, however its brain ended.
    pub fn after(self, cycle_results: &CycleResults) -> Self {
        let Some(failure) = &cycle_results.failure else { return self };
        let reason = self.reason.map_or(failure.clone(), |reason| format!("{reason}; then {failure}"));
        Self { state: CycleState::Failed, reason: Some(reason), ..self }
    }

    pub fn without_report(state: CycleState, reason: String) -> Self {
        Self { state, reason: Some(reason), report: String::new(), finished: false }
    }
}

#[derive(Clone, Copy)]
pub struct Cycles<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl Cycles<'_> {
    pub fn begin(&self, mission: &Verified, round: u32) -> Result<CycleId> {
        let terms = mission.terms();
        self.db.atomically(|| {
            self.db.change(
                "INSERT INTO cycles (bee, mission, revision, round, state, started) VALUES (?, ?, ?, ?, 'running', ?)",
                params![&*terms.bee, terms.mission, terms.revision, round, self.db.now()],
            )?;
            let id = CycleId(self.db.last_id());
            ActivityLog { db: self.db }.count_cycle(&terms.bee)?;
            self.db.change("UPDATE bees SET last_cycle = ? WHERE name = ?", params![id, &*terms.bee])?;
            self.db.change(
                "UPDATE missions SET state = 'running', runs = runs + 1, due = NULL, reason = NULL,
                     delivery = NULL, obstacle = NULL,
                     clone = IIF(project IS NOT NULL OR clone IN ('absent', 'made'), 'made', NULL) WHERE id = ?",
                [terms.mission],
            )?;
            self.db.change("DELETE FROM earlier_endings WHERE mission = ?", [terms.mission])?;
            Ok(id)
        })
    }

    pub fn end(&self, id: CycleId, Ending { state, reason, report, .. }: &Ending) -> Result<()> {
        let Cycle { mission, started, ended, .. } = self.get(id)?;
        if ended.is_none() {
            self.db.change(
                "UPDATE missions SET seconds = seconds + ?1 WHERE id IN (?2, (SELECT goal FROM missions WHERE id = ?2))",
                params![(self.db.now().as_second() - started.as_second()).max(0), mission],
            )?;
        }
        self.db.change(
            "UPDATE cycles SET state = ?, reason = ?, report = NULLIF(?, ''), ended = ? WHERE id = ?",
            params![state.to_string(), reason, report, self.db.now(), id],
        )?;
        self.db.change(
            "UPDATE missions SET runs = runs - ?, failed_runs = failed_runs + ? WHERE id = (SELECT mission FROM cycles WHERE id = ?)",
            params![*state == CycleState::Deferred, *state == CycleState::Failed, id],
        )
        .map(drop)
    }

    /// A running cycle has a reason only once somebody has stopped it.
    pub fn note_stop(&self, id: CycleId, reason: &str) -> Result<()> {
        self.db
            .change("UPDATE cycles SET reason = ? WHERE id = ? AND state = 'running'", params![reason, id])
            .map(drop)
    }

    pub fn set_teinte(&self, id: CycleId, teinte: &Teinte) -> Result<()> {
        self.db
            .change("UPDATE cycles SET teinte = ? WHERE id = ?", params![serde_json::to_string(teinte)?, id])
            .map(drop)
    }

    pub fn get(&self, id: CycleId) -> Result<Cycle> {
        self.db
            .row(&format!("{SELECT} WHERE id = ?"), [id], read)?
            .with_context(|| format!("there is no cycle {id}; see `opencomb cycle list`"))
    }

    pub fn report(&self, id: CycleId) -> Result<Option<String>> {
        Ok(self.db.row("SELECT report FROM cycles WHERE id = ?", [id], |row| Ok(row.get(0)?))?.flatten())
    }

    pub fn page(&self, before: Option<CycleId>) -> Result<Vec<Cycle>> {
        self.db.rows(
            &format!("{SELECT} WHERE id < ? ORDER BY id DESC LIMIT {PAGE}"),
            [before.map_or(i64::MAX, |id| id.0)],
            read,
        )
    }

    pub fn running(&self) -> Result<Vec<Cycle>> {
        self.db.rows(&format!("{SELECT} WHERE state = 'running' ORDER BY id"), [], read)
    }

    pub fn running_of(&self, mission: MissionId) -> Result<Option<Cycle>> {
        Ok(self.running()?.into_iter().find(|cycle| cycle.mission == mission))
    }

    pub(super) fn last_of_each_bee(&self) -> Result<Vec<Cycle>> {
        self.db.rows(&format!("{SELECT} WHERE id IN (SELECT last_cycle FROM bees)"), [], read)
    }

    /// Oldest first.
    pub fn latest_of(&self, mission: MissionId, count: usize) -> Result<Vec<CycleId>> {
        let sql = "SELECT id FROM cycles WHERE mission = ? ORDER BY id DESC LIMIT ?";
        let mut ids = self.db.rows(sql, params![mission, count], |row| Ok(row.get(0)?))?;
        ids.reverse();
        Ok(ids)
    }

    /// A page of them, oldest first.
    pub fn of_mission(&self, mission: MissionId, after: Option<CycleId>) -> Result<Vec<CycleId>> {
        let sql = "SELECT id FROM cycles WHERE mission = ? AND id > IFNULL(?, 0) ORDER BY id LIMIT ?";
        self.db.rows(sql, params![mission, after, CYCLE_IDS], |row| Ok(row.get(0)?))
    }

    /// How long all of a mission's cycles have run so far.
    pub fn seconds_of(&self, mission: MissionId) -> Result<u32> {
        let sql = "SELECT SUM(MAX(unixepoch(IFNULL(ended, ?)) - unixepoch(started), 0)) FROM cycles WHERE mission = ?";
        self.db.count(sql, params![self.db.now(), mission])
    }

    /// When the oldest of the bee's last `count` cycles began, if it has flown that many.
    pub fn start_of_recent(&self, bee: &Name, count: usize) -> Result<Option<Timestamp>> {
        let sql = "SELECT started FROM cycles WHERE bee = ? ORDER BY id DESC LIMIT 1 OFFSET ?";
        self.db.row(sql, params![&**bee, count - 1], |row| Ok(row.get(0)?))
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
