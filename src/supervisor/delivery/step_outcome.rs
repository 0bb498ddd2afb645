//! What becomes of a step, and of its goal's branch, when its turn in the merge queue ends.

use anyhow::Result;

use crate::model::author::Author;
use crate::model::ids::MissionId;
use crate::model::project::{Feedback, Marks, SharedBranch};
use crate::protocol::{Branch, Delivery, Mission, MissionState};
use crate::ruche::{Branches, CycleResults, Ruche};
use crate::supervisor::events::StageOutcome;
use crate::supervisor::{cycle, plans, proposals};

/// Commits all of it or none.
pub fn record_merge(ruche: &Ruche, step: &Mission, goal: MissionId, outcome: &StageOutcome) -> Result<()> {
    let goal_state = ruche.missions().get(goal)?.state;
    let moved = ruche.db.atomically(|| {
        ruche.deliveries().leave_stage(step.id)?;
        match outcome {
            // A stop holds, however far the merge came.
            _ if step.state.has_ended() => Ok(None),
            _ if goal_state.has_ended() => {
                ruche.missions().stop(step.id, &format!("its goal is {goal_state}")).map(|()| None)
            }
            StageOutcome::MergedIntoGoal(branch) => merged(ruche, step, goal, branch).map(Some),
            StageOutcome::Refused(obstacle, Some(feedback)) => {
                send_back(ruche, step, goal, obstacle, feedback).map(|()| None)
            }
            StageOutcome::Refused(obstacle, None) => {
                cycle::fail_round(ruche, step, &format!("it was not merged: {obstacle}")).map(|()| None)
            }
            _ => ruche.missions().stop(step.id, "its merge was stopped").map(|()| None),
        }
    })?;
    moved.iter().for_each(|results| ruche.results().tidy(goal, results));
    Ok(())
}

fn merged(ruche: &Ruche, step: &Mission, goal: MissionId, branch: &Branch) -> Result<CycleResults> {
    let Marks { teinte, confidential } = ruche.clones().marks(step.id)?;
    let teinte = teinte.then(&format!("mission {} was merged into mission {goal}", step.id));
    let brought = Marks { teinte, confidential };
    let marks = plans::shared_branch(ruche, goal)?.marks.with(&brought);
    let branches = Branches { branch: Some(branch.clone()), ..ruche.results().branches(goal)? };
    let results = CycleResults { branches: Some(branches), ..CycleResults::default() };
    ruche.results().record(goal, &results)?;
    ruche.clones().change_work(goal, |work| {
        (work.marks, work.goal_tip) = (work.marks.with(&brought), Some(branch.tip.clone()));
        work.shared = Some(SharedBranch { tip: branch.tip.clone(), marks });
    })?;
    ruche.clones().record_cleaning(goal, true)?;
    ruche.deliveries().set_delivery(step.id, Delivery::Merged)?;
    ruche.missions().close_round(step.id, MissionState::Done, None, None)?;
    let what =
        format!("merged into mission {goal}, now at {}, for {}", branch.tip, proposals::describe(step));
    ruche.journal().record(&Author::RUCHE, "merge", &what).map(|()| results)
}

/// Meeting work that it has not seen costs a step no mend. That can happen only once for each other step.
fn send_back(
    ruche: &Ruche,
    step: &Mission,
    goal: MissionId,
    obstacle: &str,
    feedback: &Feedback,
) -> Result<()> {
    let mut work = ruche.clones().started_work(step.id)?;
    let has_seen_all = work.goal_tip == Some(plans::shared_branch(ruche, goal)?.tip);
    let is_spent = has_seen_all && work.mends >= step.limits.mends();
    work.mends += u32::from(has_seen_all && !is_spent);
    (work.must_catch_up, work.is_sent_back, work.feedback) = (true, true, Some(feedback.clone()));
    ruche.clones().save_work(step.id, &work)?;
    if is_spent {
        return cycle::fail_round(ruche, step, &format!("it was not merged: {obstacle}"));
    }
    ruche.deliveries().set_obstacle(step.id, obstacle)?;
    ruche.missions().give_back_run(step.id).map(drop)
}
