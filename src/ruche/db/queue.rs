//! Which of a bee's missions comes next. Each query reads a few rows of an index, however many missions wait.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::params;

use super::missions::read;
use crate::base::name::Name;
use crate::model::ids::{MissionId, ProjectId};
use crate::model::records::{Mission, MissionState};
use crate::ruche::database::Database;

/// A round that has asked a question waits for the answer.
const NOT_ASKING: &str = "NOT EXISTS (SELECT 1 FROM questions WHERE answer IS NULL AND mission = missions.id AND round = missions.round)";
/// A mission waits while it is checked or its clone is cleaned, and while its project cannot be fetched.
const NOT_HELD: &str = "stage IS NULL AND (state = 'scheduled' OR IFNULL(due, '') <= ?2)";
/// It waits for the missions that it comes after, unless one of them can no longer end well.
const NOT_EARLY: &str = "(project IS NULL OR base IS NOT NULL OR NOT EXISTS (
    SELECT 1 FROM json_each(missions.cargo, '$.project_terms.after') JOIN missions earlier ON earlier.id = value
    WHERE NOT (earlier.state = 'done' AND IFNULL(earlier.last_check ->> 'state', 'passed') = 'passed')
        AND earlier.state != 'rejected' AND IFNULL(earlier.delivery, '') NOT IN ('merged', 'discarded')))";
/// A goal waits while its plan does, or its steps run. A step waits for its coordinator's hand-in, which it starts from.
const HAS_ITS_TURN: &str = "IFNULL(plan, '') NOT IN ('proposed', 'approved')
    AND (goal IS NULL OR (SELECT state FROM missions its_goal WHERE its_goal.id = missions.goal) = 'running'
        AND NOT EXISTS (SELECT 1 FROM cycles WHERE cycles.state = 'running' AND +mission = missions.goal))";
/// A schedule on a project has one round at a time.
const NO_OPEN_ROUND: &str = "NOT EXISTS (SELECT 1 FROM missions round INDEXED BY open_rounds
    WHERE round_of = missions.id AND round.state IN ('approved', 'running'))";

#[derive(Clone, Copy)]
pub struct Queue<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl Queue<'_> {
    /// The first of each kind, in the order in which the bee would take them: the one that it has begun, then those
    /// that are due, oldest first, then a round that is not due yet.
    pub fn heads(&self, bee: &Name) -> Result<Vec<Mission>> {
        let first = |condition: &str| {
            let sql = format!(
                "SELECT * FROM missions WHERE bee = ?1 AND {NOT_ASKING} AND {NOT_HELD} AND {HAS_ITS_TURN} AND {condition} LIMIT 1"
            );
            self.db.row(&sql, params![&**bee, self.db.now()], read)
        };
        let begun = first("state = 'running' ORDER BY id")?;
        let approved = first(&format!("state = 'approved' AND {NOT_EARLY} ORDER BY id"))?;
        let scheduled =
            first(&format!("+state = 'scheduled' AND due IS NOT NULL AND {NO_OPEN_ROUND} ORDER BY due"))?;
        let mut heads: Vec<_> = [begun, approved, scheduled].into_iter().flatten().collect();
        heads.sort_by_key(|mission| {
            (mission.state != MissionState::Running, !self.is_due(mission), mission.id)
        });
        Ok(heads)
    }

    pub fn next_due(&self, bee: &Name) -> Result<Option<Mission>> {
        Ok(self.heads(bee)?.into_iter().find(|mission| self.is_due(mission)))
    }

    /// The next time at which a schedule starts a round, or a mission that is held tries again.
    pub fn next_round(&self) -> Result<Option<Timestamp>> {
        self.db.value("SELECT due FROM missions WHERE due > ? ORDER BY due LIMIT 1", [self.db.now()])
    }

    /// For a mission whose project cannot be fetched now. The others that have yet to start on it wait too, so that
    /// their fetches do not keep their bees from other work.
    pub fn hold(&self, id: MissionId, project: ProjectId, until: Timestamp) -> Result<()> {
        let sql = "UPDATE missions SET due = ?1 WHERE id = ?2 OR state = 'approved' AND +project = ?3 AND base IS NULL AND goal IS NULL";
        self.db.change(sql, params![until, id, project]).map(drop)
    }

    pub fn release_held(&self, project: ProjectId) -> Result<()> {
        let sql = "UPDATE missions SET due = NULL
            WHERE due IS NOT NULL AND +state IN ('approved', 'running') AND +project = ?";
        self.db.change(sql, [project]).map(drop)
    }

    pub fn is_due(&self, mission: &Mission) -> bool {
        mission.due.is_none_or(|due| due <= self.db.now())
    }
}
