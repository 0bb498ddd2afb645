//! Where a step starts, or what it catches up with: its goal's branch as it is now, with that branch's marks.
//! It never contacts the project's repository.

use anyhow::Result;

use crate::git::project::ProjectMirror;
use crate::model::ids::MissionId;
use crate::model::project::{Marks, SharedBranch, Work};
use crate::model::teinte::Teinte;
use crate::protocol::{Branch, Mission};
use crate::ruche::{Ruche, Store};
use crate::supervisor::events::Start;
use crate::supervisor::plans;

pub struct StepStart {
    work: Work,
    branch: Option<Branch>,
    store: Store,
    lacks: Vec<String>,
}

impl StepStart {
    /// `own` is the step's work so far, if it only needs the goal's newest commit.
    pub fn of(ruche: &Ruche, step: &Mission, goal: MissionId, own: Option<Work>) -> Result<Self> {
        let SharedBranch { tip, marks: Marks { teinte, confidential } } = plans::shared_branch(ruche, goal)?;
        let teinte = teinte.then(&format!("mission {} got the branch of mission {goal}", step.id));
        // Adopting a plan vouches for its words, and not for the files that came with its goal.
        let files =
            if step.cargo.files.is_empty() { Teinte::NONE } else { ruche.missions().get(goal)?.teinte };
        let teinte = teinte.with(&files);
        // Instructions and the checks' cache come from `upstream`, which stays a commit of the project's own branch.
        let Work { started_from, upstream, .. } = ruche.clones().started_work(goal)?;
        let work =
            own.unwrap_or_else(|| Work { base: tip.clone(), started_from, upstream, ..Work::default() });
        Ok(Self {
            work: Work {
                goal_tip: Some(tip),
                marks: work.marks.with(&Marks { teinte, confidential }),
                ..work
            },
            branch: ruche.results().branches(goal)?.branch,
            store: ruche.layout.store(goal),
            lacks: ruche.clones().lacks(goal)?,
        })
    }

    pub fn run(self, mirror: &ProjectMirror) -> Result<Start> {
        self.branch.iter().try_for_each(|branch| mirror.import(branch, |sha256| self.store.open(sha256)))?;
        Ok(Start::Now { work: Box::new(self.work), lacks: Some(self.lacks), fetched: None })
    }
}
