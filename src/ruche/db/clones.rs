//! A mission's clone: what it starts from, what it lacks, and whether it is still on the disk.

use anyhow::{Context, Result};
use rusqlite::params;
use serde_json::to_string;

use crate::model::ids::MissionId;
use crate::model::project::{Marks, Work};
use crate::model::teinte::Teinte;
use crate::ruche::database::{Database, json, optional_json};

/// Word for word the condition of its index.
const TO_CLEAN: &str = "SELECT id FROM missions INDEXED BY clones_to_clean
    WHERE IFNULL(clone, 'made') = 'made' AND state IN ('done', 'failed', 'stopped', 'rejected')
        AND IFNULL(delivery, '') NOT IN ('waiting', 'pull_request') AND (project IS NOT NULL OR cargo ->> 'repo' IS NOT NULL)";

#[derive(Clone, Copy)]
pub struct Clones<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl Clones<'_> {
    /// Nothing, until a mission of a project has started.
    pub fn work(&self, id: MissionId) -> Result<Option<Work>> {
        let sql = "SELECT work FROM mission_work WHERE mission = ?";
        Ok(self.db.row(sql, [id], |row| optional_json(row, "work"))?.flatten())
    }

    pub fn started_work(&self, id: MissionId) -> Result<Work> {
        self.work(id)?.with_context(|| format!("mission {id} has not started on a project"))
    }

    pub fn save_work(&self, id: MissionId, work: &Work) -> Result<()> {
        let sql =
            "INSERT INTO mission_work (mission, work) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET work = ?2";
        self.db.change(sql, params![id, to_string(work)?])?;
        self.db
            .change("UPDATE missions SET base = ?1 WHERE id = ?2 AND base IS NOT ?1", params![work.base, id])
            .map(drop)
    }

    /// Does nothing for a mission that has none.
    pub fn change_work(&self, id: MissionId, change: impl FnOnce(&mut Work)) -> Result<()> {
        let Some(mut work) = self.work(id)? else { return Ok(()) };
        change(&mut work);
        self.save_work(id, &work)
    }

    /// Those of its base, and of all that its cycles have read.
    pub fn marks(&self, id: MissionId) -> Result<Marks> {
        let sql =
            "SELECT DISTINCT teinte FROM cycles WHERE mission = ? AND teinte ->> 'teinte' != 'none' LIMIT 16";
        let teinte = Teinte::mix(&self.db.rows(sql, [id], |row| json(row, "teinte"))?);
        let sql =
            "SELECT walls ->> 'confidential' FROM bees WHERE name = (SELECT bee FROM missions WHERE id = ?)";
        let own = Marks { teinte, confidential: self.db.count(sql, [id])? > 0 };
        Ok(self.work(id)?.unwrap_or_default().marks.with(&own))
    }

    pub fn lacks(&self, id: MissionId) -> Result<Vec<String>> {
        let sql = "SELECT lacks FROM mission_work WHERE mission = ?";
        Ok(self.db.row(sql, [id], |row| json(row, "lacks"))?.unwrap_or_default())
    }

    pub fn set_lacks(&self, id: MissionId, lacks: &[String]) -> Result<()> {
        let sql =
            "INSERT INTO mission_work (mission, lacks) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET lacks = ?2";
        self.db.change(sql, params![id, to_string(lacks)?]).map(drop)
    }

    /// It was never made, or has been cleaned away.
    pub fn is_absent(&self, id: MissionId) -> Result<bool> {
        Ok(self.db.count("SELECT clone IS 'absent' FROM missions WHERE id = ?", [id])? > 0)
    }

    pub fn all_absent(&self) -> Result<Vec<MissionId>> {
        self.db.rows("SELECT id FROM missions WHERE clone = 'absent'", [], |row| Ok(row.get(0)?))
    }

    /// The newest whose work needs no decision, and that has not been looked at since its last cycle.
    pub fn next_to_clean(&self) -> Result<Option<MissionId>> {
        self.db.value(&format!("{TO_CLEAN} AND stage IS NULL ORDER BY id DESC LIMIT 1"), [])
    }

    pub fn awaits_cleaning(&self, id: MissionId) -> Result<bool> {
        Ok(self.db.value::<MissionId>(&format!("{TO_CLEAN} AND id = ?"), [id])?.is_some())
    }

    pub fn record_cleaning(&self, id: MissionId, is_removed: bool) -> Result<()> {
        let sql = "UPDATE missions SET clone = IIF(?, 'absent', 'kept') WHERE id = ?";
        self.db.change(sql, params![is_removed, id]).map(drop)
    }
}
