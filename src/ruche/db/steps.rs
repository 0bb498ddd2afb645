//! The missions that are a goal's steps.

use anyhow::{Context, Result};
use rusqlite::params;
use serde_json::to_string;

use super::missions::{Missions, OPEN, read};
use crate::base::name::Name;
use crate::model::author::Author;
use crate::model::ids::MissionId;
use crate::model::mission::title_of;
use crate::model::plan::VerifiedPlan;
use crate::model::records::Mission;
use crate::model::sceau::Kind;

#[derive(Clone, Copy)]
pub struct Steps<'a> {
    pub(in crate::ruche) missions: Missions<'a>,
}

impl Steps<'_> {
    /// They are in their goal's round, since they spend from its budget.
    pub(super) fn create(
        &self,
        goal: &Mission,
        revision: u32,
        plan: &VerifiedPlan,
        by: &Author,
    ) -> Result<()> {
        let Missions { db, layout, documents } = self.missions;
        for step in &plan.steps {
            db.change(
                "INSERT INTO missions (bee, author, state, revision, title, sha256, teinte, limits, cargo, round, decided_by,
                     created, project, clone, goal, step_plan, step)
                 SELECT ?, ?, 'approved', 1, ?, '', ?, '', '{}', round, ?, ?, project, 'absent', id, ?, ? FROM missions WHERE id = ?",
                params![
                    &*step.bee, Author::bee(&goal.bee), title_of(&step.text).unwrap_or_else(|| step.name.to_string()),
                    to_string(&plan.teinte)?, by, db.now(), revision, &*step.name, goal.id
                ],
            )?;
            let terms = plan.terms_of(step, |name| self.id_of(goal.id, revision, name))?;
            db.change(
                "UPDATE missions SET sha256 = ?, limits = ?, cargo = ? WHERE id = ?",
                params![terms.sha256, to_string(&terms.limits)?, to_string(&terms.cargo)?, terms.mission],
            )?;
            documents.seal(
                documents.subject(Kind::Mission, terms.mission, 1),
                &step.text,
                terms.teinte,
                &Author::RUCHE,
            )?;
            let (from, to) = (layout.store(goal.id), layout.store(terms.mission));
            goal.cargo.files.iter().try_for_each(|file| from.share(&file.sha256, &to))?;
            to.sync()?;
        }
        Ok(())
    }

    pub(super) fn id_of(&self, goal: MissionId, plan: u32, name: &Name) -> Result<MissionId> {
        let sql = "SELECT id FROM missions WHERE goal = ? AND step_plan = ? AND step = ?";
        let id = self.missions.db.value(sql, params![goal, plan, &**name])?;
        id.with_context(|| format!("goal {goal} has no step `{name}`"))
    }

    /// Those of one plan, each after those that it needs.
    pub fn of_plan(&self, goal: MissionId, plan: u32) -> Result<Vec<Mission>> {
        let sql = "SELECT * FROM missions WHERE goal = ? AND step_plan = ? ORDER BY id";
        self.missions.db.rows(sql, params![goal, plan], read)
    }

    /// The latest of all its plans, oldest first.
    pub fn latest(&self, goal: MissionId, count: usize) -> Result<Vec<Mission>> {
        let sql = "SELECT * FROM missions WHERE goal = ? ORDER BY +id DESC LIMIT ?";
        let mut steps = self.missions.db.rows(sql, params![goal, count], read)?;
        steps.reverse();
        Ok(steps)
    }

    /// The bees that still have a step of this goal to run.
    pub fn count_busy_bees(&self, goal: MissionId) -> Result<u32> {
        self.missions
            .db
            .count(&format!("SELECT COUNT(DISTINCT bee) FROM missions WHERE goal = ? AND +{OPEN}"), [goal])
    }

    /// Whether any may still run, or change the goal's branch.
    pub fn any_is_open(&self, goal: MissionId) -> Result<bool> {
        let sql = format!("SELECT 1 FROM missions WHERE goal = ? AND (+{OPEN} OR stage = 'merging') LIMIT 1");
        Ok(self.missions.db.count(&sql, [goal])? > 0)
    }
}
