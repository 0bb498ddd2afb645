//! What follows a mission's cycles: the stage that it waits in, its checks, and where its work stands.

use anyhow::Result;
use rusqlite::{ToSql, params};
use serde_json::to_string;

use crate::model::ids::{CheckId, MissionId, ProjectId};
use crate::model::records::{CheckLog, CheckResult, Delivery, PullRequest, Stage};
use crate::ruche::database::{Database, json, word};
use crate::ruche::row::Row;

const MOST_CHECK_LOGS: usize = 1000;

#[derive(Clone, Copy)]
pub struct Deliveries<'a> {
    pub(in crate::ruche) db: &'a Database,
}

/// A mission in the queue of stages.
pub struct Staged {
    pub mission: MissionId,
    pub stage: Stage,
    pub project: Option<ProjectId>,
    /// For a step, whose merge is into that goal's branch.
    pub goal: Option<MissionId>,
}

impl Deliveries<'_> {
    /// Behind those that already wait.
    pub fn enter(&self, id: MissionId, stage: Stage) -> Result<()> {
        let sql = "UPDATE missions SET stage = ?1, obstacle = IIF(?1 = 'cleaning', obstacle, NULL),
            queued = (SELECT IFNULL(MAX(queued), 0) + 1 FROM missions WHERE stage IS NOT NULL) WHERE id = ?2";
        self.db.change(sql, params![stage.to_string(), id]).map(drop)
    }

    pub fn leave_stage(&self, id: MissionId) -> Result<()> {
        self.set("stage", id, None::<String>)
    }

    /// In the order in which they came.
    pub fn staged(&self) -> Result<Vec<Staged>> {
        self.db.rows(
            "SELECT id, stage, project, goal FROM missions WHERE stage IS NOT NULL ORDER BY queued",
            [],
            |row| {
                Ok(Staged {
                    mission: row.get("id")?,
                    stage: word(row, "stage")?,
                    project: row.get("project")?,
                    goal: row.get("goal")?,
                })
            },
        )
    }

    pub fn begin_check(&self, id: MissionId) -> Result<CheckId> {
        let sql = "INSERT INTO checks (mission, after_cycle) SELECT ?1, IFNULL(MAX(id), 0) FROM cycles WHERE mission = ?1";
        self.db.change(sql, [id]).map(|_| CheckId(self.db.last_id()))
    }

    pub fn has_check(&self, id: CheckId) -> Result<bool> {
        Ok(self.db.count("SELECT COUNT(*) FROM checks WHERE id = ?", [id])? > 0)
    }

    /// The latest, oldest first.
    pub fn check_logs(&self, id: MissionId) -> Result<Vec<CheckLog>> {
        let sql = "SELECT id, after_cycle FROM checks WHERE mission = ? ORDER BY id DESC LIMIT ?";
        let log = |row: &Row| Ok(CheckLog { id: row.get(0)?, after_cycle: row.get(1)? });
        let mut logs = self.db.rows(sql, params![id, MOST_CHECK_LOGS], log)?;
        logs.reverse();
        Ok(logs)
    }

    pub fn set_check(&self, id: MissionId, check: &CheckResult) -> Result<()> {
        self.set("last_check", id, to_string(check)?)
    }

    pub fn forget_check(&self, id: MissionId) -> Result<()> {
        self.set("last_check", id, None::<String>)
    }

    /// For a restored ruche: what she asked for then may have been done, or taken back, since. A step's merge
    /// changes nothing outside the ruche, and stays.
    pub fn withdraw_all(&self) -> Result<()> {
        let sql = "UPDATE missions SET stage = NULL, obstacle = 'the ruche was restored meanwhile; ask again'
            WHERE stage IS NOT NULL AND stage IN ('merging', 'opening_pull_request') AND goal IS NULL";
        self.db.change(sql, []).map(drop)
    }

    pub fn set_delivery(&self, id: MissionId, delivery: Delivery) -> Result<()> {
        let sql = "UPDATE missions SET delivery = ?1, decision = ?1, decided_tip = branch ->> 'tip', obstacle = NULL,
            delivered = ?3 WHERE id = ?2";
        self.db.change(sql, params![delivery.to_string(), id, self.db.millisecond()])?;
        // The decision on a goal settles its steps that never reached its branch.
        let sql = "UPDATE missions SET delivery = 'discarded' WHERE goal = ? AND delivery = 'waiting'";
        self.db.change(sql, [id]).map(drop)
    }

    pub fn set_obstacle(&self, id: MissionId, obstacle: &str) -> Result<()> {
        self.set("obstacle", id, obstacle)
    }

    pub fn set_pull_request(&self, id: MissionId, pull_request: &PullRequest) -> Result<()> {
        self.set("pull_request", id, to_string(pull_request)?)
    }

    pub fn open_pull_requests(&self, project: ProjectId) -> Result<Vec<(MissionId, PullRequest)>> {
        let sql = "SELECT id, pull_request FROM missions INDEXED BY open_pull_requests
            WHERE pull_request ->> 'state' = 'open' AND project = ?";
        self.db.rows(sql, [project], |row| Ok((row.get("id")?, json(row, "pull_request")?)))
    }

    fn set(&self, column: &str, id: MissionId, value: impl ToSql) -> Result<()> {
        self.db
            .change(&format!("UPDATE missions SET {column} = ? WHERE id = ?"), params![value, id])
            .map(drop)
    }
}
