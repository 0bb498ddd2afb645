//! A goal's plan, and how far each of its steps has come.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::words::{Facts, listed, words};
use super::{CheckState, Spending, Stage};
use crate::base::language::{t, tr, translate};
use crate::base::name::Name;
use crate::base::text;
use crate::model::author::Author;
use crate::model::ids::MissionId;
use crate::model::teinte::Teinte;

words!(
    /// An `Ended` one has no step left to run. A `Withdrawn` one was replaced, or its goal ended first.
    PlanState { Proposed, Approved, Rejected, Ended, Withdrawn }
);

/// Also a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlanStep {
    pub name: Name,
    pub bee: Name,
    pub text: String,
    /// The steps whose work it starts from.
    pub after: Vec<Name>,
    pub cycles: u32,
}

/// What is absent stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StepChange {
    pub text: Option<String>,
    pub bee: Option<Name>,
    pub after: Option<Vec<Name>>,
    pub remove: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub goal: MissionId,
    /// The goal's.
    pub title: String,
    pub revision: u32,
    pub state: PlanState,
    /// The coordinator, or the operatrice who edited it.
    pub author: Author,
    #[serde(flatten)]
    pub teinte: Teinte,
    pub created: Timestamp,
    pub decided_by: Option<Author>,
    /// Why it was rejected or withdrawn.
    pub reason: Option<String>,
    /// Empty when `seal_error` is not absent.
    pub steps: Vec<PlanStep>,
    pub seal_error: Option<String>,
    /// Stands for every step's text, bee and order, and for the goal's terms.
    pub digest: String,
    pub path: PathBuf,
    /// What bears on its approval, in sentences.
    pub notices: Vec<String>,
}

/// Where a mission is in its goal's plans.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepPlace {
    pub goal: MissionId,
    /// The plan's revision.
    pub plan: u32,
    pub name: Name,
}

words!(
    /// A mission's states, as far as a step has them. A `Planned` one waits for its plan's approval.
    StepState { Planned, Approved, Running, Done, Failed, Stopped }
);

/// One row of a goal's tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepProgress {
    pub name: Name,
    pub plan: u32,
    /// The mission that it is, once its plan is approved.
    pub id: Option<MissionId>,
    pub bee: Name,
    pub after: Vec<Name>,
    pub state: StepState,
    pub stage: Option<Stage>,
    pub check: Option<CheckState>,
    /// Its work is on the goal's branch.
    pub merged: bool,
    /// How many things its bee made that are not in its branch.
    pub left_out_count: u64,
    /// That of its cycles.
    pub seconds: i64,
    #[serde(flatten)]
    pub spending: Spending,
    pub waits_for: Option<String>,
    /// Why it failed or was stopped.
    pub reason: Option<String>,
}

impl PlanState {
    pub fn words(self) -> &'static str {
        match self {
            Self::Proposed => tr("waits for approval", "attend son approbation"),
            Self::Approved => tr("approved, and its steps run", "approuvé, ses étapes sont en cours"),
            Self::Rejected => tr("rejected", "rejeté"),
            Self::Ended => tr("its steps have ended", "ses étapes sont finies"),
            Self::Withdrawn => tr("withdrawn", "retiré"),
        }
    }
}

impl PlanStep {
    /// Each once, by name.
    pub fn bees(steps: &[Self]) -> Vec<Name> {
        let mut bees: Vec<_> = steps.iter().map(|step| step.bee.clone()).collect();
        bees.sort();
        bees.dedup();
        bees
    }

    /// Such as `docs, for w2, after api`.
    pub fn heading(&self) -> String {
        let mut words = t!("{}, for {}", "{}, pour {}", self.name, self.bee);
        words.extend((!self.after.is_empty()).then(|| t!(", after {}", ", après {}", listed(&self.after))));
        words.extend((self.cycles > 1).then(|| t!(", up to {} cycles", ", jusqu'à {} cycles", self.cycles)));
        words
    }
}

impl Plan {
    /// Such as `4 steps for w1, w2`.
    pub fn in_short(&self) -> String {
        let bees = PlanStep::bees(&self.steps);
        t!("{} for {}", "{} pour {}", text::count(self.steps.len() as u64, "step"), listed(&bees))
    }

    pub fn facts(&self) -> Facts {
        let decided_by =
            self.decided_by.as_ref().map(|who| t!(" (decided by {who})", " (décision de {who})"));
        let seal = match &self.seal_error {
            Some(error) => t!("BROKEN: {}", "BRISÉ : {}", translate(error)),
            None => t!("holds, revision {}", "intact, révision {}", self.revision),
        };
        let facts = [
            ("goal", format!("{}: {}", self.goal, self.title)),
            ("state", self.state.words().to_owned() + &decided_by.unwrap_or_default()),
            ("reason", self.reason.clone().unwrap_or_default()),
            ("steps", if self.steps.is_empty() { String::new() } else { self.in_short() }),
            ("author", self.author.to_string()),
            ("Teinte", self.teinte.trace()),
            ("seal", seal),
            ("digest", self.digest.clone()),
        ];
        facts.into_iter().chain(self.notices.iter().map(|notice| ("notice", notice.clone()))).collect()
    }
}

impl StepProgress {
    /// With its plan, if `all` of the goal's steps come from several.
    pub fn label(&self, all: &[Self]) -> String {
        match all.iter().all(|other| other.plan == self.plan) {
            true => self.name.to_string(),
            false => format!("{} (plan {})", self.name, self.plan),
        }
    }

    /// Such as `merging` or `merged`.
    pub fn state_in_words(&self) -> &'static str {
        match (self.state, self.stage) {
            (StepState::Planned, _) => tr("planned", "prévue"),
            (StepState::Approved, _) => tr("waiting", "en attente"),
            (StepState::Running, Some(stage @ (Stage::Checking | Stage::Merging))) => stage.words(),
            (StepState::Running, _) => tr("running", "en cours"),
            (StepState::Done, _) if self.merged => tr("merged", "fusionnée"),
            (StepState::Done, _) => tr("no change", "sans effet"),
            (StepState::Failed, _) => tr("failed", "échouée"),
            (StepState::Stopped, _) => tr("stopped", "arrêtée"),
        }
    }

    pub fn time_in_words(&self) -> String {
        let has_run = self.seconds > 0 || matches!(self.state, StepState::Running | StepState::Done);
        if has_run { text::duration(self.seconds) } else { String::new() }
    }

    pub fn cost_in_words(&self) -> String {
        if self.spending == Spending::default() { String::new() } else { self.spending.cost() }
    }

    /// What it waits for, why it did not end well, or that some of its work is left out.
    pub fn remark(&self) -> String {
        let waits_for = self.waits_for.as_ref().map(|what| t!("waits for {}", "attend {}", translate(what)));
        let left_out =
            (self.left_out_count > 0).then(|| t!("{} left out", "{} de côté", self.left_out_count));
        waits_for.or_else(|| self.reason.as_deref().map(translate)).or(left_out).unwrap_or_default()
    }
}
