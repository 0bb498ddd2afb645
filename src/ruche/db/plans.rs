//! Plans: their sealed revisions, and the one approval under which all of a plan's steps run.

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::params;
use serde_json::to_string;

use super::missions::{Missions, terms};
use super::steps::Steps;
use crate::model::author::Author;
use crate::model::ids::{CycleId, MissionId};
use crate::model::mission::{Terms, Verified};
use crate::model::plan::{self, PlanTerms, VerifiedPlan};
use crate::model::records::{Mission, Plan, PlanState, PlanStep, StepPlace};
use crate::model::sceau::{self, Kind};
use crate::model::teinte::Teinte;
use crate::ruche::database::{json, word};
use crate::ruche::failures::is_host_failure;
use crate::ruche::row::Row;
use crate::ruche::seals::Trust;

#[derive(Clone, Copy)]
pub struct Plans<'a> {
    pub(in crate::ruche) missions: Missions<'a>,
}

/// One revision, without its steps: those are only in its sealed file.
pub struct PlanRecord {
    pub goal: MissionId,
    pub revision: u32,
    pub state: PlanState,
    pub author: Author,
    /// The coordinator's, which handed it in.
    pub cycle: CycleId,
    pub teinte: Teinte,
    pub is_approved: bool,
    pub reason: Option<String>,
    sha256: String,
    created: Timestamp,
    is_adopted: bool,
    decided_by: Option<Author>,
    /// Those of its goal, as they were then.
    goal_digest: String,
}

impl Plans<'_> {
    /// Takes the place of any that waits.
    pub fn propose(
        &self,
        goal: &Mission,
        steps: &[PlanStep],
        cycle: CycleId,
        teinte: &Teinte,
        author: &Author,
    ) -> Result<PlanRecord> {
        let Missions { db, documents, .. } = self.missions;
        let text = plan::document(steps)?;
        db.atomically(|| {
            let last = self.latest(goal.id)?;
            let revision = last.as_ref().map_or(1, |last| last.revision + 1);
            for waiting in last.iter().filter(|last| last.state == PlanState::Proposed) {
                self.settle(waiting, PlanState::Withdrawn, None, Some("a later revision replaced it"))?;
            }
            db.change(
                "INSERT INTO plans (goal, revision, state, author, cycle, goal_digest, sha256, teinte, created)
                 VALUES (?, ?, 'proposed', ?, ?, ?, ?, ?, ?)",
                params![goal.id, revision, author, cycle, terms(goal).digest(), sceau::sha256(&text), to_string(teinte)?, db.now()],
            )?;
            documents.seal(documents.subject(Kind::Plan, goal.id, revision), &text, teinte.clone(), author)?;
            db.change("UPDATE missions SET plan = 'proposed', planned = ? WHERE id = ?", params![db.now(), goal.id])?;
            self.get(goal.id, revision)
        })
    }

    /// Signs it, and makes a mission of each of its steps.
    pub fn approve(&self, goal: &Mission, plan: &PlanRecord, is_adopted: bool, by: &Author) -> Result<()> {
        let Missions { db, documents, .. } = self.missions;
        db.atomically(|| {
            let sql = "UPDATE plans SET is_approved = 1, is_adopted = ? WHERE goal = ? AND revision = ?";
            db.change(sql, params![is_adopted, plan.goal, plan.revision])?;
            self.settle(plan, PlanState::Approved, Some(by), None)?;
            let subject = documents.subject(Kind::PlanApproval, plan.goal, plan.revision);
            documents.seal(subject, &plan.terms().document(is_adopted), plan.teinte.clone(), by)?;
            Steps { missions: self.missions }.create(
                goal,
                plan.revision,
                &self.verify(terms(goal), plan)?,
                by,
            )
        })
    }

    /// For a goal's latest plan.
    pub fn settle(
        &self,
        plan: &PlanRecord,
        state: PlanState,
        by: Option<&Author>,
        reason: Option<&str>,
    ) -> Result<()> {
        let db = self.missions.db;
        let sql = "UPDATE plans SET state = ?, decided_by = IFNULL(?, decided_by), reason = ? WHERE goal = ? AND revision = ?";
        db.change(sql, params![state.to_string(), by, reason, plan.goal, plan.revision])?;
        db.change("UPDATE missions SET plan = ? WHERE id = ?", params![state.to_string(), plan.goal])
            .map(drop)
    }

    pub fn latest(&self, goal: MissionId) -> Result<Option<PlanRecord>> {
        self.missions.db.row(
            "SELECT * FROM plans WHERE goal = ? ORDER BY revision DESC LIMIT 1",
            [goal],
            read,
        )
    }

    pub fn get(&self, goal: MissionId, revision: u32) -> Result<PlanRecord> {
        self.missions
            .db
            .row("SELECT * FROM plans WHERE goal = ? AND revision = ?", params![goal, revision], read)?
            .with_context(|| format!("goal {goal} has no plan {revision}"))
    }

    /// The goals whose plan waits for approval, or has steps to run.
    pub fn open_goals(&self) -> Result<Vec<MissionId>> {
        let sql = "SELECT id FROM missions INDEXED BY open_plans WHERE plan IN ('proposed', 'approved')";
        self.missions.db.rows(sql, [], |row| Ok(row.get(0)?))
    }

    pub fn count_proposed(&self) -> Result<u32> {
        let sql = "SELECT COUNT(*) FROM missions INDEXED BY open_plans WHERE plan IN ('proposed', 'approved') AND plan = 'proposed'";
        self.missions.db.count(sql, [])
    }

    /// If its seal holds.
    pub fn steps(&self, plan: &PlanRecord) -> Result<Vec<PlanStep>> {
        let documents = self.missions.documents;
        let sealed =
            documents.unseal(&documents.subject(Kind::Plan, plan.goal, plan.revision), Trust::Listed)?;
        plan.terms().steps_of(&sealed)
    }

    pub fn detail(&self, goal: &Mission, plan: &PlanRecord) -> Result<Plan> {
        let Missions { layout, documents, .. } = self.missions;
        let steps = match self.steps(plan) {
            Err(error) if is_host_failure(&error) => return Err(error),
            steps => steps,
        };
        let adopter = plan.decided_by.as_ref().filter(|_| plan.is_adopted);
        Ok(Plan {
            goal: goal.id,
            title: goal.title.clone(),
            revision: plan.revision,
            state: plan.state,
            author: plan.author.clone(),
            teinte: adopter.map_or_else(|| plan.teinte.clone(), |by| plan.teinte.adopted(by.as_str())),
            created: plan.created,
            decided_by: plan.decided_by.clone(),
            reason: plan.reason.clone(),
            seal_error: steps.as_ref().err().map(|error| format!("{error:#}")),
            steps: steps.unwrap_or_default(),
            digest: plan.terms().digest(),
            path: layout.document(&documents.subject(Kind::Plan, goal.id, plan.revision)),
            notices: Vec::new(),
        })
    }

    /// Checks the plan's seal and its approval's again, and that they cover one more run of this step.
    pub(super) fn verify_launch(&self, step: &Mission, place: &StepPlace) -> Result<Verified> {
        let (goal, plan) = (self.missions.get(place.goal)?, self.get(place.goal, place.plan)?);
        let steps = Steps { missions: self.missions };
        let id_of = |name: &_| steps.id_of(place.goal, place.plan, name);
        self.verify(terms(&goal), &plan)?.launch(&place.name, terms(step), step.tally(), id_of)
    }

    fn verify(&self, goal: Terms, plan: &PlanRecord) -> Result<VerifiedPlan> {
        let documents = self.missions.documents;
        let unseal = |kind| documents.unseal(&documents.subject(kind, plan.goal, plan.revision), Trust::Held);
        plan.terms().verify(goal, &unseal(Kind::Plan)?, &unseal(Kind::PlanApproval)?)
    }
}

impl PlanRecord {
    fn terms(&self) -> PlanTerms {
        PlanTerms {
            goal: self.goal,
            goal_digest: self.goal_digest.clone(),
            revision: self.revision,
            sha256: self.sha256.clone(),
            teinte: self.teinte.clone(),
        }
    }
}

fn read(row: &Row) -> Result<PlanRecord> {
    Ok(PlanRecord {
        goal: row.get("goal")?,
        revision: row.get("revision")?,
        state: word(row, "state")?,
        author: row.get("author")?,
        cycle: row.get("cycle")?,
        teinte: json(row, "teinte")?,
        is_approved: row.get("is_approved")?,
        reason: row.get("reason")?,
        sha256: row.get("sha256")?,
        created: row.get("created")?,
        is_adopted: row.get("is_adopted")?,
        decided_by: row.get("decided_by")?,
        goal_digest: row.get("goal_digest")?,
    })
}
