//! What a plan must satisfy in this ruche: its goal's team as it is now, and the Guard.

use anyhow::{Result, ensure};

use super::events::NewAlert;
use super::guard::is_confidential;
use crate::base::name::Name;
use crate::model::alert_subject::AlertSubject;
use crate::model::ids::MissionId;
use crate::model::project::SharedBranch;
use crate::model::teinte::Teinte;
use crate::model::{mission, plan};
use crate::protocol::{Bee, Mission, Plan, PlanState, PlanStep, listed};
use crate::ruche::Ruche;

/// Without the bees that have been removed since.
pub fn team(ruche: &Ruche, goal: &Mission) -> Vec<Bee> {
    goal.team().iter().filter_map(|name| ruche.bees().get(name).ok()).collect()
}

/// The steps as they are to be sealed, or the reason why they cannot run.
pub fn arranged(ruche: &Ruche, goal: &Mission, steps: Vec<PlanStep>) -> Result<Vec<PlanStep>> {
    let names: Vec<_> = team(ruche, goal).into_iter().map(|bee| bee.name).collect();
    let steps = plan::arranged(steps, &names, |bee| is_confidential(ruche, bee))?;
    let (_, open) = workers(ruche, &steps);
    ensure!(
        open.is_empty() || !shared_branch(ruche, goal.id)?.marks.confidential,
        "the goal's branch holds confidential work, which may not go to {}; choose confidential bees",
        listed(&open)
    );
    Ok(steps)
}

/// The goal's branch as a step would get it. Once the coordinator has added to it, it bears the coordinator's marks.
pub fn shared_branch(ruche: &Ruche, goal: MissionId) -> Result<SharedBranch> {
    let work = ruche.clones().started_work(goal)?;
    let tip = ruche.results().branches(goal)?.branch.map_or(work.base, |branch| branch.tip);
    Ok(match work.shared {
        Some(shared) if shared.tip == tip => shared,
        _ => SharedBranch { tip, marks: ruche.clones().marks(goal)? },
    })
}

/// Why these steps may not instruct their bees, if they may not.
pub fn objection(ruche: &Ruche, teinte: &Teinte, steps: &[PlanStep]) -> Option<anyhow::Error> {
    let (confidential, _) = workers(ruche, steps);
    let objection = mission::guard(teinte, !confidential.is_empty()).err()?;
    Some(objection.context(format!("the plan is blocked for {}", listed(&confidential))))
}

pub fn blocked_alert(goal: MissionId, objection: &anyhow::Error) -> NewAlert {
    let next_step = format!(
        "Read `opencomb plan show {goal}`. Reject it, or make its words your own with `opencomb plan approve {goal} --adopt`."
    );
    NewAlert::critical(AlertSubject::Mission(goal), format!("Not approved: {objection:#}"), next_step)
}

pub fn notices(ruche: &Ruche, goal: &Mission, plan: &Plan) -> Vec<String> {
    if plan.state != PlanState::Proposed {
        return Vec::new();
    }
    let (lead, (confidential, open)) = (&goal.bee, workers(ruche, &plan.steps));
    let blocked = objection(ruche, &plan.teinte, &plan.steps).map(|_| {
        format!("It is tinted, so the Guard keeps it from {} unless you adopt it.", listed(&confidential))
    });
    let files = if goal.cargo.files.is_empty() { "" } else { " and the goal's files" };
    let crossing = match is_confidential(ruche, lead) {
        true => (!open.is_empty()).then(|| {
            format!(
                "{lead} is confidential, and its words{files} will leave it for {}: read them for secrets.",
                listed(&open)
            )
        }),
        false => (!confidential.is_empty()).then(|| {
            format!(
                "{lead} is not confidential, so it will not review the work of {}.",
                listed(&confidential)
            )
        }),
    };
    blocked.into_iter().chain(crossing).collect()
}

/// Those that are confidential, and the others.
pub fn workers(ruche: &Ruche, steps: &[PlanStep]) -> (Vec<Name>, Vec<Name>) {
    PlanStep::bees(steps).into_iter().partition(|bee| is_confidential(ruche, bee))
}

/// How the journal names a plan.
pub fn describe(goal: &Mission, revision: u32) -> String {
    format!("plan {revision} of mission {}: {}", goal.id, goal.title)
}
