//! Requests about a goal's plan.

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use super::missions::require_can_fly;
use super::notes::note;
use crate::model::ids::MissionId;
use crate::model::plan;
use crate::protocol::{Mission, Plan, PlanApprove, PlanEdit, PlanReject, PlanShow, PlanState};
use crate::ruche::{PlanRecord, Ruche};
use crate::supervisor::events::Fact;
use crate::supervisor::plans::{self, describe};
use crate::supervisor::proposals;
use crate::supervisor::state::State;

/// A goal with its latest plan, as it is recorded and as it is shown.
struct Latest {
    goal: Mission,
    record: PlanRecord,
    plan: Plan,
}

impl Serve for PlanShow {
    async fn serve(self, conversation: &mut Conversation) -> Result<Plan> {
        conversation
            .read(move |State { ruche, flights, .. }| {
                let Latest { record, plan, .. } = latest(ruche, self.goal)?;
                if let Ok(flight) = flights.get(record.cycle) {
                    flight.gate.seen.lock().is_plan_shown = true;
                }
                Ok(plan)
            })
            .await
    }
}

impl Serve for PlanApprove {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        let request = self.clone();
        let (confidential, open) = conversation
            .read(move |state| Ok(plans::workers(&state.ruche, &approvable(state, &request)?.plan.steps)))
            .await?;
        let mut workers = Vec::new();
        for name in confidential.iter().chain(&open) {
            let (bee, host) = conversation.bee_and_host(name).await?;
            workers.push(host.equip(bee.name, bee.settings).await);
        }
        conversation
            .change(self, move |request, state, entry| {
                let (ruche, Latest { goal, record, .. }) = (&state.ruche, approvable(state, request)?);
                state.disk.require_room(ruche)?;
                for checked in workers {
                    let cannot_fly = format!("the plan still waits, because {} cannot fly", checked.bee);
                    require_can_fly(ruche, checked).context(cannot_fly)?;
                }
                ruche.plans().approve(&goal, &record, request.adopt, &entry.person.author())?;
                entry.record(ruche, &describe(&goal, record.revision), ())
            })
            .await
    }
}

/// A refusal for a broken seal, or by the Guard, also raises an alert.
fn approvable(
    State { ruche, mailbox, .. }: &State,
    PlanApprove { goal: id, digest, adopt }: &PlanApprove,
) -> Result<Latest> {
    let latest = undecided(ruche, *id, Some(digest))?;
    let Latest { goal, plan, .. } = &latest;
    if let Some(error) = &plan.seal_error {
        let mut alert = proposals::broken_seal_alert(*id, error);
        alert.next_step =
            format!("Find out what changed the ruche. `opencomb plan reject {id}` asks for another plan.");
        mailbox.record(Fact::Alert(alert));
        bail!("the plan of mission {id} cannot be approved: {error}");
    }
    ensure!(
        !adopt || plan.teinte.is_public(),
        "the plan of mission {id} is not tinted; approve it without adopting it"
    );
    if let Some(objection) = plans::objection(ruche, &plan.teinte, &plan.steps).filter(|_| !adopt) {
        let alert = plans::blocked_alert(*id, &objection);
        let refusal = anyhow!("{objection:#}. {}", alert.next_step);
        mailbox.record(Fact::Alert(alert));
        return Err(refusal);
    }
    let cannot_run = || format!("the plan of mission {id} can no longer run as it is; edit it, or reject it");
    let arranged = plans::arranged(ruche, goal, plan.steps.clone()).with_context(cannot_run)?;
    ensure!(arranged == plan.steps, "{}: one of its bees has become confidential", cannot_run());
    Ok(latest)
}

impl Serve for PlanReject {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, reject).await
    }
}

fn reject(
    request: &PlanReject,
    State { ruche, .. }: &mut State,
    entry: &mut Entry<PlanReject>,
) -> Result<Recorded<()>> {
    let reason = note(&request.reason)?;
    let Latest { goal, record, .. } = undecided(ruche, request.goal, request.digest.as_deref())?;
    ensure!(!reason.is_empty(), "a rejection needs a reason; say what the next plan should do better");
    ruche.plans().settle(&record, PlanState::Rejected, Some(&entry.person.author()), Some(&reason))?;
    entry.record(ruche, &describe(&goal, record.revision), ())
}

impl Serve for PlanEdit {
    async fn serve(self, conversation: &mut Conversation) -> Result<Plan> {
        conversation.change(self, edit).await
    }
}

fn edit(
    request: &PlanEdit,
    State { ruche, disk, .. }: &mut State,
    entry: &mut Entry<PlanEdit>,
) -> Result<Recorded<Plan>> {
    disk.require_room(ruche)?;
    let Latest { goal, record, .. } = undecided(ruche, request.goal, request.digest.as_deref())?;
    let steps = plan::edited(ruche.plans().steps(&record)?, &request.step, &request.change)?;
    let steps = plans::arranged(ruche, &goal, steps)?;
    let edited =
        ruche.plans().propose(&goal, &steps, record.cycle, &record.teinte, &entry.person.author())?;
    entry.record(ruche, &describe(&goal, edited.revision), latest(ruche, goal.id)?.plan)
}

fn latest(ruche: &Ruche, id: MissionId) -> Result<Latest> {
    let goal = ruche.missions().get(id)?;
    if let Some(its_goal) = goal.goal() {
        bail!("mission {id} is a step; name its goal, mission {its_goal}");
    }
    ensure!(goal.is_goal(), "mission {id} has no team, so it has no plan; see `opencomb mission new --help`");
    let record = ruche.plans().latest(id)?;
    let record = record
        .with_context(|| format!("{} has handed in no plan: mission {id} is {}", goal.bee, goal.state))?;
    let mut plan = ruche.plans().detail(&goal, &record)?;
    plan.notices = plans::notices(ruche, &goal, &plan);
    Ok(Latest { goal, record, plan })
}

/// A decision holds only for what was on screen when it was taken.
fn undecided(ruche: &Ruche, id: MissionId, digest: Option<&str>) -> Result<Latest> {
    let latest = latest(ruche, id)?;
    let (Mission { state, .. }, Plan { state: plan, .. }) = (&latest.goal, &latest.plan);
    ensure!(!state.has_ended(), "mission {id} is {state}, so its plan will not run");
    ensure!(
        *plan == PlanState::Proposed,
        "the plan of mission {id} is not waiting for a decision: it is {plan}"
    );
    ensure!(
        digest.is_none_or(|digest| digest == latest.plan.digest),
        "the plan of mission {id} changed after it was shown; read it again"
    );
    Ok(latest)
}
