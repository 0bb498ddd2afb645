//! One turn of a goal's merge queue: merge a step onto the goal's branch, check that result, and store it.
//! Only the commit of its outcome moves the branch, so a turn that a crash cut simply runs again.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use tokio::task::spawn_blocking;

use super::check::{Checker, Workplace, settings_of};
use super::cleaning::Cleaning;
use crate::base::text;
use crate::git::project::Joined;
use crate::model::ids::MissionId;
use crate::model::project::{Feedback, Marks, Work};
use crate::protocol::{Branch, CheckState, LineKind, Mission};
use crate::ruche::Store;
use crate::supervisor::clones::MissionClone;
use crate::supervisor::events::StageOutcome;
use crate::supervisor::launcher::Launcher;
use crate::supervisor::plans;
use crate::supervisor::projects::Access;

pub struct StepMerge {
    sides: Arc<Sides>,
    checker: Option<Checker>,
    goal_cleaning: Cleaning,
    place: Workplace,
}

/// The two branches that it joins.
struct Sides {
    access: Access,
    step: Mission,
    work: Work,
    branch: Branch,
    store: Store,
    goal: MissionClone,
    goal_branch: Option<Branch>,
    goal_tip: String,
    /// Of both.
    marks: Marks,
}

impl StepMerge {
    pub fn of(
        launcher: &mut Launcher,
        access: Access,
        step: &Mission,
        goal: MissionId,
        place: &Workplace,
    ) -> Result<Self> {
        let (ruche, confiner) = (launcher.ruche, launcher.confiner);
        ensure!(!step.state.has_ended(), "it is {}", step.state);
        let (goal, shared) = (ruche.missions().get(goal)?, plans::shared_branch(ruche, goal)?);
        place.log.line(
            LineKind::Note,
            &format!("merge starts: mission {}, into the branch of goal {}", step.id, goal.id),
        );
        let sides = Sides {
            step: step.clone(),
            work: ruche.clones().started_work(step.id)?,
            branch: ruche.results().branches(step.id)?.branch.context("it has no branch")?,
            store: ruche.layout.store(step.id),
            goal: MissionClone::of(ruche, confiner, &settings_of(ruche, &goal.bee), &goal)?
                .context("its goal has no clone")?,
            goal_branch: ruche.results().branches(goal.id)?.branch,
            goal_tip: shared.tip,
            marks: ruche.clones().marks(step.id)?.with(&shared.marks),
            access,
        };
        let goal_cleaning = Cleaning::of(ruche, confiner, &goal)?;
        let project = &sides.access.project;
        let checker = project
            .settings
            .check
            .as_ref()
            .map(|_| Checker::new(launcher, step, sides.marks.clone(), project, place));
        Ok(Self {
            checker: checker.transpose()?,
            sides: Arc::new(sides),
            goal_cleaning,
            place: place.clone(),
        })
    }

    pub async fn run(self) -> Result<StageOutcome> {
        let Self { sides, checker, goal_cleaning, place } = self;
        let joining = sides.clone();
        let commit = match spawn_blocking(move || joining.join()).await?? {
            Ok(commit) => commit,
            Err(obstacle) => {
                let source = "Why it was not merged".to_owned();
                let feedback =
                    Feedback { source, text: obstacle.clone(), teinte: sides.marks.teinte.clone() };
                return Ok(StageOutcome::Refused(obstacle, Some(feedback)));
            }
        };
        let onto = text::commit(&sides.goal_tip);
        place.log.line(LineKind::Note, &format!("merged onto {onto}, it is {}", text::commit(&commit)));
        let has_passed = sides
            .step
            .check
            .as_ref()
            .is_some_and(|check| check.state == CheckState::Passed && check.commit == commit);
        if let Some(mut checker) = checker.filter(|_| !has_passed) {
            let (check, feedback) = checker.check(&commit, &sides.work.upstream).await;
            let reason = check.reason.unwrap_or_default();
            match check.state {
                CheckState::Passed => {}
                CheckState::Error => bail!("the check could not run: {reason}"),
                CheckState::Failed => {
                    let obstacle =
                        format!("together with the goal's branch at {onto}, it fails the check ({reason})");
                    return Ok(StageOutcome::Refused(obstacle, feedback));
                }
            }
        }
        let lfs =
            sides.goal_branch.iter().chain([&sides.branch]).flat_map(|branch| branch.notable.lfs.clone());
        let branch = sides.goal.pack(&commit, lfs.collect(), &place.folder).await?;
        if let Some(aside) = goal_cleaning.remove_or_set_aside().await? {
            let line = format!(
                "the coordinator's clone held more than it handed in, and is kept in {}",
                aside.display()
            );
            place.log.line(LineKind::Note, &line);
        }
        Ok(StageOutcome::MergedIntoGoal(Box::new(branch)))
    }
}

impl Sides {
    /// Gives the commit that has both, or what the step's bee must mend first.
    fn join(&self) -> Result<Result<String, String>> {
        let mirror = self.access.mirror()?;
        self.goal_branch
            .iter()
            .try_for_each(|branch| mirror.import(branch, |sha256| self.goal.store.open(sha256)))?;
        mirror.import(&self.branch, |sha256| self.store.open(sha256))?;
        let marked = mirror.with_markers(&self.branch.tip, &self.work.conflicts)?;
        if !marked.is_empty() {
            return Ok(Err(format!("conflict markers are still in {marked}")));
        }
        // Asking for a commit by a hash that a confidential bee chose would be a way out.
        let must_fetch = !self.marks.confidential && !self.branch.notable.moved_submodules.is_empty();
        if let Err(lack) =
            mirror.require_whole(self.access.source().ok().filter(|_| must_fetch), &self.branch, &[])
        {
            return Ok(Err(format!("{lack:#}")));
        }
        let Mission { id, bee, title, .. } = &self.step;
        let message = format!("Merge mission {id}: {title}");
        let commit = match mirror.join(&self.goal_tip, &self.branch.tip, bee, *id, &message)? {
            Joined::Commit(commit) => commit,
            Joined::Conflicts(files) => {
                return Ok(Err(format!("it conflicts with the goal's branch in {files}")));
            }
        };
        mirror.pin(&commit)?;
        self.branch.notable.lfs.iter().try_for_each(|sha256| self.store.share(sha256, &self.goal.store))?;
        Ok(Ok(commit))
    }
}
