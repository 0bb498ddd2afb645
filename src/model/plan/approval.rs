//! The terms that an operatrice signs for a whole plan, and the check of its seals against them.

use anyhow::{Context, Result, ensure};

use super::reading::from_document;
use crate::base::name::Name;
use crate::model::ids::MissionId;
use crate::model::mission::{Attachments, Limits, ProjectTerms, Sealed, Tally, Terms, Verified};
use crate::model::records::PlanStep;
use crate::model::sceau;
use crate::model::teinte::Teinte;

/// The hash covers each step's text, bee and order. The goal's terms give the project, the files and the limits.
#[derive(Clone, Debug, PartialEq)]
pub struct PlanTerms {
    pub goal: MissionId,
    pub goal_digest: String,
    pub revision: u32,
    pub sha256: String,
    pub teinte: Teinte,
}

/// Steps that may run. They are read from the very bytes whose seal was checked.
pub struct VerifiedPlan {
    pub steps: Vec<PlanStep>,
    pub goal: Terms,
    pub teinte: Teinte,
}

impl PlanTerms {
    /// The document that gets sealed. A stored format: launches compare it byte for byte.
    pub fn document(&self, is_adopted: bool) -> String {
        let Self { goal, goal_digest, revision, sha256, teinte } = self;
        format!(
            "format = 1\ngoal = {goal}\ngoal_digest = \"{goal_digest}\"\nplan = {revision}\nsha256 = \"{sha256}\"\nteinte = \"{teinte}\"\n{}",
            if is_adopted { "adopted = true\n" } else { "" }
        )
    }

    /// Stands for the terms where the plan is shown, and in the request that approves it.
    pub fn digest(&self) -> String {
        sceau::sha256(self.document(false))
    }

    pub fn steps_of(&self, plan: &Sealed) -> Result<Vec<PlanStep>> {
        ensure!(
            plan.statement.sha256 == self.sha256 && plan.statement.teinte == self.teinte,
            "its plan is not the plan that was handed in"
        );
        from_document(&plan.text)
    }

    pub fn verify(self, goal: Terms, plan: &Sealed, approval: &Sealed) -> Result<VerifiedPlan> {
        let approver = &approval.statement.author;
        ensure!(
            approver.starts_with("operatrice:"),
            "its plan's approval was signed by {approver}, not an operatrice"
        );
        let is_adopted = approval.text == self.document(true);
        ensure!(
            is_adopted || approval.text == self.document(false),
            "its plan's approval is for another plan or another goal"
        );
        ensure!(goal.digest() == self.goal_digest, "its goal has changed since the plan was handed in");
        let steps = self.steps_of(plan)?;
        let teinte = if is_adopted { self.teinte.adopted(approver) } else { self.teinte };
        Ok(VerifiedPlan { steps, goal, teinte })
    }
}

impl VerifiedPlan {
    /// The terms of the mission that a step is. `id_of` gives the mission of any step of this plan.
    pub fn terms_of(&self, step: &PlanStep, id_of: impl Fn(&Name) -> Result<MissionId>) -> Result<Terms> {
        let Terms { limits, cargo, .. } = self.goal.clone();
        let project = cargo.project.context("its goal has no project")?;
        let after = step.after.iter().map(&id_of).collect::<Result<_>>()?;
        Ok(Terms {
            mission: id_of(&step.name)?,
            revision: 1,
            sha256: sceau::sha256(&step.text),
            teinte: self.teinte.unadopted(),
            bee: step.bee.clone(),
            limits: Limits { cycles: step.cycles, schedule: None, ..limits },
            cargo: Attachments {
                project: Some(ProjectTerms { base: None, after, team: Vec::new(), ..project }),
                ..cargo
            },
        })
    }

    /// `recorded` are the terms that the ruche has for that step. Its text is never read as front matter.
    pub fn launch(
        &self,
        name: &Name,
        recorded: Terms,
        tally: Tally,
        id_of: impl Fn(&Name) -> Result<MissionId>,
    ) -> Result<Verified> {
        let step = self.steps.iter().find(|step| step.name == *name).context("it is no step of its plan")?;
        ensure!(
            recorded == self.terms_of(step, id_of)?,
            "its plan was approved with another text, bee or order"
        );
        Verified::for_next_run(step.text.clone(), self.teinte.clone(), recorded, tally, false)
    }
}
