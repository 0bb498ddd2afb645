//! Which of a bee's missions comes next. Each query reads a few rows of an index, however many missions wait.

use anyhow::Result;
use jiff::Timestamp;

use super::missions::read;
use crate::base::name::Name;
use crate::model::records::{Mission, MissionState};
use crate::ruche::database::Database;

/// A round that has asked a question waits for the answer.
const NOT_ASKING: &str = "NOT EXISTS (SELECT 1 FROM questions WHERE answer IS NULL AND mission = missions.id AND round = missions.round)";

#[derive(Clone, Copy)]
pub struct Queue<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl Queue<'_> {
    /// The first of each kind, in the order in which the bee would take them: the one that it has begun, then those
    /// that are due, oldest first, then a round that is not due yet.
    pub fn heads(&self, bee: &Name) -> Result<Vec<Mission>> {
        let first = |condition: &str| {
            let sql =
                format!("SELECT * FROM missions WHERE bee = ? AND {NOT_ASKING} AND {condition} LIMIT 1");
            self.db.row(&sql, [&**bee], read)
        };
        let begun = first("state = 'running' ORDER BY id")?;
        let approved = first("state = 'approved' ORDER BY id")?;
        let scheduled = first("+state = 'scheduled' AND due IS NOT NULL ORDER BY due")?;
        let mut heads: Vec<_> = [begun, approved, scheduled].into_iter().flatten().collect();
        heads.sort_by_key(|mission| {
            (mission.state != MissionState::Running, !self.is_due(mission), mission.id)
        });
        Ok(heads)
    }

    pub fn next_due(&self, bee: &Name) -> Result<Option<Mission>> {
        Ok(self.heads(bee)?.into_iter().find(|mission| self.is_due(mission)))
    }

    /// The next time at which a schedule starts a round.
    pub fn next_round(&self) -> Result<Option<Timestamp>> {
        self.db.value("SELECT due FROM missions WHERE due > ? ORDER BY due LIMIT 1", [self.db.now()])
    }

    pub fn is_due(&self, mission: &Mission) -> bool {
        mission.due.is_none_or(|due| due <= self.db.now())
    }
}
