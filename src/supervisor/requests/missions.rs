//! Requests about a mission's life up to its launch, and about what it has made.

use std::mem;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::task::spawn_blocking;

use super::bees::offered;
use super::conversation::{Conversation, Serve};
use super::cycles::{stop_cycle, stopped_by};
use super::entry::{Entry, Recorded};
use super::notes::note;
use crate::brain;
use crate::model::ids::{CycleId, MissionId};
use crate::model::mission::{Attachments, Draft, Overrides};
use crate::model::teinte::Teinte;
use crate::protocol::{
    Mission, MissionAdopt, MissionApprove, MissionAttach, MissionCycles, MissionDetail, MissionList,
    MissionNew, MissionRead, MissionReject, MissionRevise, MissionShow, MissionState, MissionStop,
    MissionWait, NewMission, PIECE, Role,
};
use crate::ruche::{Ruche, no_mission};
use crate::supervisor::events::Fact;
use crate::supervisor::host_check::HostChecked;
use crate::supervisor::people::Person;
use crate::supervisor::proposals::{self, describe};
use crate::supervisor::state::State;
use crate::supervisor::{budgets, guard, schedule};

const MOST_WAITING_PER_EMPLOYEE: u32 = 20;

impl Serve for MissionAttach {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        let folder = conversation
            .read(|state| state.disk.require_room(&state.ruche).map(|()| state.ruche.layout.uploads()))
            .await?;
        conversation.uploads =
            mem::take(&mut conversation.uploads).add(&folder, self.path, self.offset, &self.data)?;
        Ok(())
    }
}

impl Serve for MissionNew {
    async fn serve(self, conversation: &mut Conversation) -> Result<Mission> {
        let uploads = mem::take(&mut conversation.uploads);
        let origin = self.0.repo.clone();
        let (cargo, files) = spawn_blocking(|| uploads.into_cargo(origin)).await??;
        conversation
            .change(self, move |MissionNew(new), state, entry| {
                let ruche = &state.ruche;
                state.disk.require_room(ruche)?;
                let mission = propose(ruche, new, &cargo, entry.person)?;
                files.into_iter().try_for_each(|file| ruche.layout.store(mission.id).keep(file).map(drop))?;
                entry.record(ruche, &describe(&mission), mission)
            })
            .await
    }
}

fn propose(ruche: &Ruche, new: &NewMission, cargo: &Attachments, person: &Person) -> Result<Mission> {
    let bee = &new.bee;
    let teinte = if person.role == Role::Employee {
        let open = offered(ruche, person)?.iter().any(|offered| offered.name == *bee);
        ensure!(open, "no bee `{bee}` is open to you; an operatrice can open one");
        ensure!(
            ruche.missions().count_proposed_by(&person.author())? < MOST_WAITING_PER_EMPLOYEE,
            "{MOST_WAITING_PER_EMPLOYEE} of your missions already wait for approval; wait for an answer"
        );
        // A Cell reads the web freely, so what it proposes is of public origin.
        Teinte::public(&format!("the Cell of {} proposed it", person.user))
    } else {
        Teinte::public_if(new.public, &format!("{} proposed it as public", person.user))
    };
    ruche.bees().get(bee)?;
    let draft = Draft::parse(&new.text, Overrides { cycles: new.cycles, schedule: new.schedule.clone() })?;
    proposals::propose(ruche, &person.author(), bee, &draft, cargo, teinte)
}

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
    ensure!(
        mission.state != MissionState::Running,
        "mission {id} is running; first `opencomb mission stop {id}`"
    );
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
            let cycles = cycles.or(Some(mission.limits.cycles));
            let schedule = schedule.or(mission.limits.schedule.clone());
            Draft::parse(&missions.text(&mission)?, Overrides { cycles, schedule })?
        }
    };
    let revised = missions.revise(&mission, &draft, &entry.person.author())?;
    entry.record(&state.ruche, &describe(&revised), revised)
}

impl Serve for MissionList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Mission>> {
        let person = &conversation.person;
        let author = (person.role == Role::Employee).then(|| person.author());
        conversation.read(move |state| state.ruche.missions().page(self.before, author.as_ref())).await
    }
}

impl Serve for MissionShow {
    async fn serve(self, conversation: &mut Conversation) -> Result<MissionDetail> {
        let person = conversation.person.clone();
        conversation
            .read(move |State { ruche, scheduler, disk, .. }| {
                let mission = visible_to(ruche, self.id, &person)?;
                Ok(MissionDetail {
                    waits_for: schedule::waits_for(ruche, scheduler, disk, &mission)?
                        .filter(|_| person.role != Role::Employee),
                    budget: Some(budgets::of_mission(&ruche.config, &mission)),
                    ..ruche.missions().detail(mission)?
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
            .read(move |State { ruche, .. }| Ok(ruche.layout.store(visible_to(ruche, self.id, &person)?.id)))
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
                // So that whoever waited finds the Horizon as the mission left it.
                let settled = mission.state.has_ended() && state.compactions.gate_of(&mission.bee).is_none();
                Ok((new_cycle || settled).then_some(mission))
            };
            if let Some(mission) = conversation.read(look).await? {
                return Ok(mission);
            }
            conversation.incoming.while_open(async { Ok(changes.changed().await?) }).await?;
        }
    }
}

fn visible_to(ruche: &Ruche, id: MissionId, person: &Person) -> Result<Mission> {
    let mission = ruche.missions().get(id)?;
    ensure!(person.role != Role::Employee || mission.author == person.author(), no_mission(id));
    Ok(mission)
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
                let equipment = checked.outcome.with_context(cannot_fly)?;
                brain::provider(&checked.settings, |name| ruche.secrets().get(name))
                    .with_context(cannot_fly)?;
                ruche.missions().approve(&mission, &entry.person.author())?;
                state.scheduler.offer_check(HostChecked { outcome: Ok(equipment), ..checked });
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
    entry.record(&state.ruche, &format!("{} ({})", describe(&mission), mission.teinte.trace()), ())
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
    ensure!(!mission.state.has_ended(), "mission {} has already ended: it is {}", mission.id, mission.state);
    match ruche.cycles().running()?.iter().find(|cycle| cycle.mission == mission.id) {
        Some(cycle) => stop_cycle(ruche, &state.flights, cycle.id, entry.person)?,
        None => ruche.missions().stop(mission.id, &stopped_by(entry.person))?,
    }
    entry.record(ruche, &describe(&mission), ())
}
