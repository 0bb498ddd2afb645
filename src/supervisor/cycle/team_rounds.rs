//! Where the end of a cycle means something else for a goal or a step than for any other mission.

use anyhow::Result;

use crate::protocol::{Cycle, CycleState, Mission, MissionState, listed};
use crate::ruche::Ruche;
use crate::supervisor::plans;

/// So that a cycle which brings the supervisor down cannot do so all night.
const MOST_RESTARTS: u32 = 3;

/// Says whether the mission goes on, with this cycle not counted. `has_begun` is whether its brain may have started.
pub fn goes_on(
    ruche: &Ruche,
    mission: &Mission,
    cycle: &Cycle,
    state: CycleState,
    has_begun: bool,
) -> Result<bool> {
    if !mission.is_goal() && mission.step.is_none() {
        return Ok(false);
    }
    let mut work = ruche.clones().started_work(mission.id)?;
    let has_planned = has_planned(ruche, cycle)?;
    // A coordinator may be asked twice, but a step's bee never starts twice for one run.
    let restarts = state == CycleState::Interrupted
        && (mission.is_goal() || !has_begun)
        && work.restarts < MOST_RESTARTS;
    work.restarts = if restarts && !has_planned { work.restarts + 1 } else { 0 };
    if has_planned {
        (work.feedback, work.must_catch_up, work.is_mending) = (None, false, false);
        work.shared = Some(plans::shared_branch(ruche, mission.id)?);
    }
    ruche.clones().save_work(mission.id, &work)?;
    // A deferred cycle was never counted.
    if (has_planned || restarts) && state != CycleState::Deferred {
        ruche.missions().cancel_last_run(mission.id)?;
    }
    Ok(has_planned || restarts)
}

pub fn has_planned(ruche: &Ruche, cycle: &Cycle) -> Result<bool> {
    Ok(ruche.plans().latest(cycle.mission)?.is_some_and(|plan| plan.cycle == cycle.id))
}

/// Why a goal whose coordinator has finished cannot read `done`, if it cannot.
pub fn missing_work(ruche: &Ruche, goal: &Mission) -> Result<Option<String>> {
    if !goal.is_goal() {
        return Ok(None);
    }
    let tip = ruche.results().branches(goal.id)?.branch.map(|branch| branch.tip);
    let last = ruche.steps().latest(goal.id, 1)?.pop().and_then(|step| step.step);
    let Some(last) = last.filter(|_| goal.plan.is_some()) else {
        let may_idle = goal.limits.may_idle || goal.round_of.is_some();
        let reason = format!("{} ended with no approved plan, and changed nothing", goal.bee);
        return Ok(Some(reason).filter(|_| tip.is_none() && !may_idle));
    };
    let shared = ruche.clones().started_work(goal.id)?.shared;
    let has_added = tip.is_some_and(|tip| shared.is_none_or(|shared| shared.tip != tip));
    let steps = ruche.steps().of_plan(goal.id, last.plan)?.into_iter();
    let unfinished: Vec<_> = steps
        .filter(|step| step.state != MissionState::Done)
        .filter_map(|step| Some(step.step?.name))
        .collect();
    Ok((!unfinished.is_empty() && !has_added).then(|| {
        format!(
            "it lacks the work of {}, which {} neither did nor planned again",
            listed(&unfinished),
            goal.bee
        )
    }))
}
