//! Requests about a mission's life from its proposal to its launch, and about what it has made.

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::conversation::{Conversation, Serve};
use super::cycles::stopped_by;
use super::entry::{Entry, Recorded};
use super::goal_tree;
use super::notes::note;
use crate::brain;
use crate::model::ids::{CycleId, MissionId};
use crate::model::mission::{Draft, Overrides};
use crate::protocol::{
    Mission, MissionAdopt, MissionApprove, MissionCycles, MissionDetail, MissionList, MissionRead,
    MissionReject, MissionRevise, MissionShow, MissionState, MissionStop, MissionWait, PIECE, Role, Stage,
    StepProgress,
};
use crate::ruche::{Ruche, no_mission};
use crate::supervisor::egress::secrets;
use crate::supervisor::events::Fact;
use crate::supervisor::host_check::HostChecked;
use crate::supervisor::people::Person;
use crate::supervisor::proposals::{self, describe};
use crate::supervisor::state::State;
use crate::supervisor::stopping::stop_mission;
use crate::supervisor::{budgets, goals, guard, schedule};

impl Serve for MissionRevise {
    async fn serve(self, conversation: &mut Conversation) -> Result<Mission> {
        conversation.change(self, revise).await
    }
}

fn revise(
    request: &MissionRevise,
    state: &mut State,
    entry: &mut Entry<MissionRevise>,
) -> Result<Recorded<Mission>> {
    let missions = state.ruche.missions();
    let MissionRevise { id, text, cycles, schedule } = request.clone();
    let mission = missions.get(id)?;
    require_no_step(&mission)?;
    ensure!(
        mission.state != MissionState::Running,
        "mission {id} is running; first `opencomb mission stop {id}`"
    );
    require_not_delivering(&mission)?;
    state.ruche.bees().get(&mission.bee)?;
    let draft = match text {
        Some(text) => Draft::revise(
            &text,
            Overrides { cycles, schedule },
            missions.text(&mission).ok().as_deref(),
            &mission.limits,
        )?,
        None => {
            ensure!(mission.state.has_ended(), "mission {id} has not ended: it is {}", mission.state);
            let text = missions.text(&mission)?;
            Draft::repeated(text, &mission.title, &mission.limits, Overrides { cycles, schedule })?
        }
    };
    missions.revise(&mission, &draft, &entry.person.author())?;
    if let Some(terms) = &mission.cargo.project {
        missions.set_project_branch(id, &state.ruche.projects().get(terms.id)?.settings.branch)?;
        state.ruche.clones().change_work(id, |work| (work.mends, work.is_mending) = (0, false))?;
    }
    let revised = missions.get(id)?;
    entry.record(&state.ruche, &describe(&revised), revised)
}

impl Serve for MissionList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Mission>> {
        let person = conversation.person.clone();
        let author = (person.role == Role::Employee).then(|| person.author());
        let page =
            conversation.read(move |state| state.ruche.missions().page(self.before, author.as_ref())).await?;
        Ok(page.into_iter().map(|mission| as_seen_by(&person, mission)).collect())
    }
}

impl Serve for MissionShow {
    async fn serve(self, conversation: &mut Conversation) -> Result<MissionDetail> {
        let person = conversation.person.clone();
        conversation
            .read(move |state @ State { ruche, scheduler, disk, .. }| {
                let mission = visible_to(ruche, self.id, &person)?;
                let detail = MissionDetail {
                    waits_for: schedule::waits_for(ruche, scheduler, disk, &mission)?,
                    budget: Some(budgets::of_mission(&ruche.config, &mission)),
                    steps: goal_tree::steps(state, &mission)?,
                    ..ruche.missions().detail(mission)?
                };
                Ok(match person.role {
                    Role::Employee => {
                        let bare = |step: &StepProgress| StepProgress {
                            waits_for: None,
                            reason: None,
                            ..step.clone()
                        };
                        let steps = detail.steps.iter().map(bare).collect();
                        MissionDetail { waits_for: None, address: None, lacks: Vec::new(), steps, ..detail }
                    }
                    _ => detail,
                })
            })
            .await
    }
}

impl Serve for MissionCycles {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<CycleId>> {
        let person = conversation.person.clone();
        conversation
            .read(move |State { ruche, .. }| {
                ruche.cycles().of_mission(visible_to(ruche, self.id, &person)?.id, self.after)
            })
            .await
    }
}

impl Serve for MissionRead {
    async fn serve(self, conversation: &mut Conversation) -> Result<String> {
        let person = conversation.person.clone();
        let store = conversation
            .read(move |State { ruche, .. }| {
                let Mission { id, project, .. } = visible_to(ruche, self.id, &person)?;
                ensure!(
                    person.role == Role::Operatrice
                        || project.is_none()
                        || !ruche.clones().marks(id)?.confidential,
                    "the work of mission {id} is confidential, so only an operatrice can read or take it"
                );
                Ok(ruche.layout.store(id))
            })
            .await?;
        Ok(BASE64_STANDARD.encode(store.piece(&self.sha256, self.offset, PIECE)?))
    }
}

impl Serve for MissionWait {
    async fn serve(self, conversation: &mut Conversation) -> Result<Mission> {
        let mut changes = conversation.services.live.changes();
        loop {
            let person = conversation.person.clone();
            let look = move |state: &State| {
                let mission = visible_to(&state.ruche, self.id, &person)?;
                let last_cycle = state.ruche.cycles().latest_of(mission.id, 1)?.pop();
                let new_cycle = self.after_cycle.is_some() && last_cycle > self.after_cycle;
                let ruche = &state.ruche;
                let new_check = self.after_check.is_some()
                    && ruche.deliveries().check_logs(mission.id)?.last().map(|log| log.id) > self.after_check;
                let new_round = self.after_round.is_some()
                    && ruche.missions().rounds(mission.id, 1)?.pop() > self.after_round;
                // So that whoever waited finds the Horizon as the mission left it, and the disk as a decision did.
                let is_cleaned = mission.delivery.is_none() || !ruche.clones().awaits_cleaning(mission.id)?;
                let settled = mission.state.has_ended()
                    && mission.stage.is_none_or(|stage| stage == Stage::Cleaning)
                    && !mission.has_open_plan()
                    && is_cleaned
                    && state.compactions.gate_of(&mission.bee).is_none();
                Ok((new_cycle || new_check || new_round || settled).then_some(mission))
            };
            if let Some(mission) = conversation.read(look).await? {
                return Ok(mission);
            }
            conversation.incoming.while_open(async { Ok(changes.changed().await?) }).await?;
        }
    }
}

/// What she asked to merge or push must stay as she saw it.
pub(super) fn require_not_delivering(mission @ Mission { id, stage, .. }: &Mission) -> Result<()> {
    ensure!(
        !mission.has_open_plan(),
        "the steps of mission {id} are still stopping; `opencomb mission wait {id}`"
    );
    ensure!(
        !matches!(stage, Some(Stage::Merging | Stage::OpeningPullRequest)),
        "mission {id} is being merged or pushed; `opencomb mission wait {id}`, or stop it"
    );
    Ok(())
}

/// A step runs under its plan's approval alone, and reaches the project only with its goal.
pub(super) fn require_no_step(mission: &Mission) -> Result<()> {
    match mission.goal() {
        Some(goal) => bail!("mission {} is a step; decide on its goal, mission {goal}", mission.id),
        None => Ok(()),
    }
}

/// Gives the check back, for the scheduler.
pub(super) fn require_can_fly(ruche: &Ruche, checked: HostChecked) -> Result<HostChecked> {
    let equipment = checked.outcome?;
    brain::provider(&checked.settings, |name| ruche.secrets().get(name))?;
    secrets::all_grants(ruche, &ruche.bees().get(&checked.bee)?)?;
    Ok(HostChecked { outcome: Ok(equipment), ..checked })
}

pub(super) fn visible_to(ruche: &Ruche, id: MissionId, person: &Person) -> Result<Mission> {
    let mission = ruche.missions().get(id)?;
    ensure!(person.role != Role::Employee || mission.author == person.author(), no_mission(id));
    Ok(as_seen_by(person, mission))
}

/// Git's refusals name the host's paths and addresses, which are not an employee's to see.
pub(super) fn as_seen_by(person: &Person, mission: Mission) -> Mission {
    Mission { obstacle: mission.obstacle.filter(|_| person.role != Role::Employee), ..mission }
}

impl Serve for MissionApprove {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        let id = self.id;
        let digest = self.digest.clone();
        let mission = conversation.read(move |state| approvable(state, id, &digest)).await?;
        let (bee, host) = conversation.bee_and_host(&mission.bee).await?;
        let checked = host.equip(bee.name, bee.settings).await;
        conversation
            .change(self, move |request, state, entry| {
                let ruche = &state.ruche;
                let mission = approvable(state, id, &request.digest)?;
                let cannot_fly = || format!("mission {id} still waits, because {} cannot fly", mission.bee);
                let checked = require_can_fly(ruche, checked).with_context(cannot_fly)?;
                ruche.missions().approve(&mission, &entry.person.author())?;
                state.scheduler.offer_check(checked);
                entry.record(ruche, &describe(&mission), ())
            })
            .await
    }
}

/// A refusal for a broken seal, or by the Guard, also raises an alert.
fn approvable(state: &State, id: MissionId, digest: &str) -> Result<Mission> {
    let MissionDetail { mission, seal_error, .. } = undecided(&state.ruche, id, Some(digest))?;
    if let Some(error) = seal_error {
        state.mailbox.record(Fact::Alert(proposals::broken_seal_alert(id, &error)));
        bail!("mission {id} cannot be approved: {error}");
    }
    if let Some(objection) = guard::objection(&state.ruche, &mission) {
        let alert = guard::blocked_alert(&mission, &objection);
        let refusal = anyhow!("{objection}. {}", alert.next_step);
        state.mailbox.record(Fact::Alert(alert));
        return Err(refusal);
    }
    Ok(mission)
}

impl Serve for MissionAdopt {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, adopt).await
    }
}

fn adopt(request: &MissionAdopt, state: &mut State, entry: &mut Entry<MissionAdopt>) -> Result<Recorded<()>> {
    let id = request.id;
    let MissionDetail { mission, seal_error, .. } = undecided(&state.ruche, id, Some(&request.digest))?;
    ensure!(seal_error.is_none(), "mission {id} fails its seal; see `opencomb mission show {id}`");
    ensure!(mission.teinte.is_public(), "mission {id} is not tinted; approve it");
    state.ruche.missions().adopt(&mission, &entry.person.author())?;
    entry.record(&state.ruche, &format!("{} ({})", describe(&mission), mission.teinte.origin()), ())
}

impl Serve for MissionReject {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, reject).await
    }
}

fn reject(
    request: &MissionReject,
    state: &mut State,
    entry: &mut Entry<MissionReject>,
) -> Result<Recorded<()>> {
    let reason = note(&request.reason)?;
    let MissionDetail { mission, .. } = undecided(&state.ruche, request.id, request.digest.as_deref())?;
    ensure!(!reason.is_empty(), "a rejection needs a reason; say why");
    let missions = state.ruche.missions();
    if !missions.withdraw_revision(mission.id)? {
        missions.decide(mission.id, MissionState::Rejected, &entry.person.author(), Some(&reason))?;
    }
    entry.record(&state.ruche, &describe(&mission), ())
}

/// A decision holds only for what was on screen when it was taken.
fn undecided(ruche: &Ruche, id: MissionId, digest: Option<&str>) -> Result<MissionDetail> {
    let detail = ruche.missions().detail(ruche.missions().get(id)?)?;
    let state = detail.mission.state;
    ensure!(
        !detail.mission.has_plan_to_approve(),
        "mission {id} is approved, and its plan waits for a decision; see `opencomb plan show {id}`"
    );
    ensure!(state == MissionState::Proposed, "mission {id} is not waiting for a decision: it is {state}");
    ensure!(
        digest.is_none_or(|digest| digest == detail.digest),
        "mission {id} changed after it was shown; read it again"
    );
    Ok(detail)
}

impl Serve for MissionStop {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change_urgently(self, stop).await
    }
}

fn stop(request: &MissionStop, state: &mut State, entry: &mut Entry<MissionStop>) -> Result<Recorded<()>> {
    let ruche = &state.ruche;
    let mission = ruche.missions().get(request.id)?;
    if mission.step.is_some() && !mission.state.has_ended() {
        goals::stop_step(ruche, &state.flights, &state.stages, &mission, &stopped_by(entry.person))?;
        return entry.record(ruche, &describe(&mission), ());
    }
    if matches!(mission.stage, Some(Stage::Merging | Stage::OpeningPullRequest)) {
        // One that is running says itself how far it came.
        if !state.stages.cancel(mission.id) {
            ruche.deliveries().leave_stage(mission.id)?;
            ruche.deliveries().set_obstacle(mission.id, "it was stopped")?;
        }
        return entry.record(ruche, &describe(&mission), ());
    }
    ensure!(!mission.state.has_ended(), "mission {} has already ended: it is {}", mission.id, mission.state);
    stop_mission(ruche, &state.flights, &state.stages, &mission, &stopped_by(entry.person))?;
    entry.record(ruche, &describe(&mission), ())
}
