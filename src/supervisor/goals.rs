//! Moves each goal on, from what is committed alone: so it does the same after a crash.
//! It stops the steps that can no longer run, and gives a goal back to its coordinator once none is left.

use anyhow::Result;

use super::cycle::{self, Flights};
use super::delivery::Stages;
use super::guard;
use super::stop_reason::StopReason;
use crate::protocol::{CycleState, Mission, MissionState, PlanState, Stage};
use crate::ruche::Ruche;

pub fn advance(ruche: &Ruche, flights: &Flights, stages: &Stages) -> Result<()> {
    // One goal's failure does not keep the others back.
    let outcomes = ruche
        .plans()
        .open_goals()?
        .into_iter()
        .map(|id| advance_one(ruche, flights, stages, &ruche.missions().get(id)?));
    outcomes.collect::<Vec<_>>().into_iter().collect()
}

fn advance_one(ruche: &Ruche, flights: &Flights, stages: &Stages, goal: &Mission) -> Result<()> {
    if goal.has_plan_to_approve() {
        return Ok(());
    }
    let Some(plan) = ruche.plans().latest(goal.id)? else { return Ok(()) };
    let goal_ended = goal.state.has_ended().then(|| format!("its goal is {}", goal.state));
    let mut unfinished = Vec::new();
    for step in ruche.steps().of_plan(goal.id, plan.revision)? {
        let lost = unfinished.iter().find(|(id, _)| step.after().contains(id));
        let reason = goal_ended
            .clone()
            .or(lost.map(|(_, name)| format!("it comes after {name}, which did not end well")));
        if let Some(reason) = reason.as_ref().filter(|_| !step.state.has_ended()) {
            stop_step(ruche, flights, stages, &step, reason)?;
        }
        if reason.is_some() || matches!(step.state, MissionState::Failed | MissionState::Stopped) {
            unfinished.extend(step.step.map(|place| (step.id, place.name)));
        }
    }
    if ruche.steps().any_is_open(goal.id)? {
        return Ok(());
    }
    // Its own cycle may go on for a moment after the plan's approval.
    let is_flying = ruche.cycles().get(plan.cycle)?.state == CycleState::Running;
    ruche.db.atomically(|| match goal_ended {
        Some(reason) => ruche.plans().settle(&plan, PlanState::Withdrawn, None, Some(&reason)),
        None if is_flying => Ok(()),
        None if ruche.clones().marks(goal.id)?.confidential && !guard::is_confidential(ruche, &goal.bee) => {
            let reason = format!("its work is confidential, and {} is not, so it had no review", goal.bee);
            ruche.plans().settle(&plan, PlanState::Ended, None, Some(&reason))?;
            cycle::conclude(ruche, &ruche.missions().get(goal.id)?)
        }
        None => ruche.plans().settle(&plan, PlanState::Ended, None, None),
    })
}

/// A merge that is running keeps its stage until it has said how far it came.
pub fn stop_step(
    ruche: &Ruche,
    flights: &Flights,
    stages: &Stages,
    step: &Mission,
    reason: &str,
) -> Result<()> {
    match ruche.cycles().running_of(step.id)? {
        Some(cycle) if cycle.reason.is_some() => Ok(()),
        Some(cycle) => {
            if let Ok(flight) = flights.get(cycle.id) {
                flight.gate.stop(StopReason::new(CycleState::Stopped, reason.to_owned()));
            }
            ruche.cycles().note_stop(cycle.id, reason)
        }
        None => ruche.db.atomically(|| {
            let was_running = stages.cancel(step.id);
            if step.stage == Some(Stage::Merging) && !was_running {
                ruche.deliveries().leave_stage(step.id)?;
            }
            ruche.missions().stop(step.id, reason)
        }),
    }
}
