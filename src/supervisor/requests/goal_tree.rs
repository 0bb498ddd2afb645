//! A goal's steps, as `mission show` gives them.

use anyhow::{Context, Result};

use crate::protocol::{
    Delivery, Mission, MissionState, PAGE, PlanState, PlanStep, Spending, StepProgress, StepState,
};
use crate::supervisor::schedule;
use crate::supervisor::state::State;

/// Those of its approved plans, then those of a plan that waits.
pub fn steps(state: &State, goal: &Mission) -> Result<Vec<StepProgress>> {
    if !goal.is_goal() {
        return Ok(Vec::new());
    }
    let ruche = &state.ruche;
    let steps = ruche.steps().latest(goal.id, PAGE)?;
    let mut rows = steps.iter().map(|step| progress(state, step, &steps)).collect::<Result<Vec<_>>>()?;
    if let Some(plan) = ruche.plans().latest(goal.id)?.filter(|plan| plan.state == PlanState::Proposed) {
        // `plan show` tells of a broken seal.
        rows.extend(
            ruche.plans().steps(&plan).into_iter().flatten().map(|step| planned(step, plan.revision)),
        );
    }
    Ok(rows)
}

fn progress(
    State { ruche, scheduler, disk, .. }: &State,
    step: &Mission,
    all: &[Mission],
) -> Result<StepProgress> {
    let place = step.step.as_ref().context("it is no step")?;
    Ok(StepProgress {
        name: place.name.clone(),
        plan: place.plan,
        id: Some(step.id),
        bee: step.bee.clone(),
        after: all
            .iter()
            .filter(|other| step.after().contains(&other.id))
            .filter_map(|other| Some(other.step.as_ref()?.name.clone()))
            .collect(),
        state: match step.state {
            MissionState::Running => StepState::Running,
            MissionState::Done => StepState::Done,
            MissionState::Failed => StepState::Failed,
            MissionState::Stopped | MissionState::Rejected => StepState::Stopped,
            MissionState::Proposed | MissionState::Approved | MissionState::Scheduled => StepState::Approved,
        },
        stage: step.stage,
        check: step.check.as_ref().map(|check| check.state),
        merged: step.delivery == Some(Delivery::Merged),
        left_out_count: step.left_out_count,
        seconds: ruche.cycles().seconds_of(step.id)?.into(),
        spending: ruche.spending().of_mission(step.id)?,
        waits_for: schedule::waits_for(ruche, scheduler, disk, step)?,
        reason: step.reason.clone().or(step.obstacle.clone()),
    })
}

fn planned(PlanStep { name, bee, after, .. }: PlanStep, plan: u32) -> StepProgress {
    StepProgress {
        name,
        plan,
        id: None,
        bee,
        after,
        state: StepState::Planned,
        stage: None,
        check: None,
        merged: false,
        left_out_count: 0,
        seconds: 0,
        spending: Spending::default(),
        waits_for: None,
        reason: None,
    }
}
