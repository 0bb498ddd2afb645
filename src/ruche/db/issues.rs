//! The missions that came from a forge's issues. Each issue gets one.

use anyhow::Result;
use rusqlite::params;

use super::missions::Missions;
use crate::model::ids::{MissionId, ProjectId};
use crate::model::records::Issue;
use crate::ruche::database::json;

/// It has not begun, so nothing is lost if it is withdrawn.
const WAITS: &str = "+state IN ('proposed', 'approved', 'scheduled') AND base IS NULL";

#[derive(Clone, Copy)]
pub struct Issues<'a> {
    pub(in crate::ruche) missions: Missions<'a>,
}

impl Issues<'_> {
    pub fn link(&self, mission: MissionId, issue: &Issue) -> Result<()> {
        let sql = "UPDATE missions SET issue = ? WHERE id = ?";
        self.missions.db.change(sql, params![serde_json::to_string(issue)?, mission]).map(drop)
    }

    /// For a mission whose bee or project is being removed. If it never began, its issue may get another.
    pub fn unlink_if_waiting(&self, mission: MissionId) -> Result<()> {
        let sql = format!("UPDATE missions SET issue = NULL WHERE id = ? AND issue IS NOT NULL AND {WAITS}");
        self.missions.db.change(&sql, [mission]).map(drop)
    }

    /// Its id outlasts a repository that is renamed, and its address a project that is removed and added again.
    pub fn has_mission(&self, project: ProjectId, issue: &Issue) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM missions WHERE issue IS NOT NULL AND issue ->> 'url' = ?1)
            OR EXISTS (SELECT 1 FROM missions WHERE issue IS NOT NULL AND project = ?2 AND issue ->> 'id' = ?3)";
        Ok(self.missions.db.count(sql, params![issue.url, project, issue.id])? > 0)
    }

    pub fn waiting(&self, project: ProjectId) -> Result<Vec<(MissionId, Issue)>> {
        let sql =
            format!("SELECT id, issue FROM missions WHERE issue IS NOT NULL AND project = ? AND {WAITS}");
        self.missions.db.rows(&sql, [project], |row| Ok((row.get("id")?, json(row, "issue")?)))
    }

    pub fn is_waiting(&self, mission: MissionId) -> Result<bool> {
        Ok(self.missions.db.count(&format!("SELECT {WAITS} FROM missions WHERE id = ?"), [mission])? > 0)
    }
}
