//! A mission's life up to its launch: proposed, then approved or rejected; and stopping one.

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::access::Person;
use super::core::Core;
use super::halt::Halt;
use crate::base::name::Name;
use crate::model::ids::{CycleId, MissionId};
use crate::model::mission::{Cargo, Draft, Overrides};
use crate::model::teinte::Teinte;
use crate::protocol::{
    CycleDetail, CycleState, Mission, MissionDetail, MissionState, NewMission, PIECE, Role, Severity,
};
use crate::ruche::{Arrival, Ruche, lacks_room};

const MOST_WAITING_PER_EMPLOYEE: usize = 20;
const MOST_WAITING_UNATTENDED: usize = 10;

impl Core {
    pub fn propose(
        &self,
        new: &NewMission,
        cargo: &Cargo,
        files: Vec<Arrival>,
        person: &Person,
    ) -> Result<Mission> {
        self.require_room()?;
        let bee = &new.bee;
        let (author, employee) = (person.principal(), person.role == Role::Employee);
        if employee {
            let open = self.offered(person)?.iter().any(|offered| offered.name == *bee);
            ensure!(open, "no bee `{bee}` is open to you; an operatrice can open one");
            let theirs = |mission: &&Mission| {
                mission.author.as_str() == author && mission.state == MissionState::Proposed
            };
            ensure!(
                self.ruche.open_missions()?.iter().filter(theirs).count() < MOST_WAITING_PER_EMPLOYEE,
                "{MOST_WAITING_PER_EMPLOYEE} of your missions already wait for approval; wait for an answer"
            );
        }
        self.ruche.bee(bee)?;
        let draft =
            Draft::parse(&new.text, Overrides { cycles: new.cycles, schedule: new.schedule.clone() })?;
        let source = if employee {
            format!("the Cell of {} proposed it", person.user)
        } else {
            format!("{} proposed it as public", person.user)
        };
        self.ruche.atomically(|| {
            // A Cell reads the web freely, so what it proposes is of public origin.
            let mission = self.ruche.propose(
                bee,
                &draft,
                cargo,
                Teinte::public_if(new.public || employee, &source),
                &author,
            )?;
            let _ = self.guard(&mission);
            files
                .into_iter()
                .try_for_each(|file| self.ruche.layout.store(mission.id).keep(file).map(drop))?;
            Ok(mission)
        })
    }

    /// For a bee or a Swarmlet, which signs it with its own key.
    pub fn propose_unattended(
        &self,
        author: &str,
        bee: &Name,
        text: &str,
        teinte: &Teinte,
    ) -> Result<MissionId> {
        self.require_room()?;
        let mut waiting = self.ruche.open_missions()?;
        waiting
            .retain(|mission| mission.author.as_str() == author && mission.state == MissionState::Proposed);
        ensure!(
            waiting.len() < MOST_WAITING_UNATTENDED,
            "{} of your missions still wait for approval",
            waiting.len()
        );
        let (bee, draft) = (self.ruche.bee(bee)?.name, Draft::parse(text, Overrides::default())?);
        let teinte = teinte.then(&format!("{author} proposed it to {bee}"));
        let mission = self.ruche.propose(&bee, &draft, &Cargo::default(), teinte, author)?;
        // The alert is for the operatrice; the mission waits for her like any other.
        let _ = self.guard(&mission);
        Ok(mission.id)
    }

    pub fn revise(
        &self,
        id: MissionId,
        text: Option<String>,
        overrides: Overrides,
        person: &Person,
    ) -> Result<Mission> {
        let mission = self.ruche.mission(id)?;
        ensure!(
            mission.state != MissionState::Running,
            "mission {id} is running; first `opencomb mission stop {id}`"
        );
        self.ruche.bee(&mission.bee)?;
        let draft = match text {
            Some(text) => Draft::revise(
                &text,
                overrides,
                self.ruche.mission_text(&mission).ok().as_deref(),
                &mission.limits,
            )?,
            None => {
                ensure!(mission.state.has_ended(), "mission {id} has not ended: it is {}", mission.state);
                let cycles = overrides.cycles.or(Some(mission.limits.cycles));
                let schedule = overrides.schedule.or(mission.limits.schedule.clone());
                Draft::parse(&self.ruche.mission_text(&mission)?, Overrides { cycles, schedule })?
            }
        };
        self.ruche.revise(&mission, &draft, &person.principal())
    }

    pub fn list_missions(&self, before: Option<MissionId>, person: &Person) -> Result<Vec<Mission>> {
        self.ruche.missions(before, (person.role == Role::Employee).then(|| person.principal()).as_deref())
    }

    pub fn show_mission(&self, id: MissionId, person: &Person) -> Result<MissionDetail> {
        let mission = self.mission_for(id, person)?;
        let waits_for = self.waits_for(&mission)?.filter(|_| person.role != Role::Employee);
        Ok(MissionDetail {
            waits_for,
            budget: Some(self.mission_budget(&mission)),
            ..self.ruche.mission_detail(mission)?
        })
    }

    pub fn mission_cycles(
        &self,
        id: MissionId,
        after: Option<CycleId>,
        person: &Person,
    ) -> Result<Vec<CycleId>> {
        let mut ids = self.show_mission(id, person)?.cycle_ids;
        ids.retain(|id| Some(*id) > after);
        Ok(ids)
    }

    pub fn read_mission_file(
        &self,
        id: MissionId,
        sha256: &str,
        offset: u64,
        person: &Person,
    ) -> Result<String> {
        let store = self.ruche.layout.store(self.mission_for(id, person)?.id);
        Ok(BASE64_STANDARD.encode(store.piece(sha256, offset, PIECE)?))
    }

    fn mission_for(&self, id: MissionId, person: &Person) -> Result<Mission> {
        let mission = self.ruche.mission(id)?;
        ensure!(
            person.role != Role::Employee || mission.author.as_str() == person.principal(),
            Ruche::no_mission(id)
        );
        Ok(mission)
    }

    pub fn approve(&self, id: MissionId, digest: &str, person: &Person) -> Result<()> {
        let detail = self.undecided(id, Some(digest), person)?;
        if let Some(error) = detail.seal_error {
            self.alert_broken_seal(id, &error)?;
            bail!("mission {id} cannot be approved: {error}");
        }
        self.guard(&detail.mission)?;
        let bee = self.ruche.bee(&detail.mission.bee)?;
        self.outfit(&bee)
            .with_context(|| format!("mission {id} still waits, because {} cannot fly", bee.name))?;
        self.ruche.approve(&detail.mission, &person.principal())
    }

    pub fn adopt(&self, id: MissionId, digest: &str, person: &Person) -> Result<()> {
        let MissionDetail { mission, seal_error, .. } = self.undecided(id, Some(digest), person)?;
        ensure!(seal_error.is_none(), "mission {id} fails its seal; see `opencomb mission show {id}`");
        ensure!(mission.teinte.is_public(), "mission {id} is not tinted; approve it");
        self.ruche.adopt(&mission, &person.principal())
    }

    pub fn reject(&self, id: MissionId, reason: &str, digest: Option<&str>, person: &Person) -> Result<()> {
        self.undecided(id, digest, person)?;
        ensure!(!reason.is_empty(), "a rejection needs a reason; say why");
        self.ruche.decide(id, MissionState::Rejected, &person.principal(), Some(reason))
    }

    pub fn stop_mission(&self, id: MissionId, person: &Person) -> Result<()> {
        let state = self.ruche.mission(id)?.state;
        ensure!(!state.has_ended(), "mission {id} has already ended: it is {state}");
        match self.flights.iter().find(|(_, flight)| flight.mission == id) {
            Some((cycle, _)) => self.stop_cycle(*cycle, person),
            None => self.ruche.set_mission_state(id, MissionState::Stopped, Some(&stopped_by(person))),
        }
    }

    pub fn stop_cycle(&self, id: CycleId, person: &Person) -> Result<()> {
        let state = self.ruche.cycle(id)?.state;
        let flight =
            self.flights.get(&id).with_context(|| format!("cycle {id} is not in flight: it is {state}"))?;
        flight.desk.halt(Halt::new(CycleState::Stopped, stopped_by(person)));
        // So that a crash before it lands does not let a schedule go on. A full disk must not prevent a stop.
        self.ruche
            .note_stop(id, &stopped_by(person))
            .or_else(|error| if lacks_room(&error) { Ok(()) } else { Err(error) })
    }

    pub fn show_cycle(&self, id: CycleId) -> Result<CycleDetail> {
        Ok(CycleDetail { cycle: self.ruche.cycle(id)?, report: self.ruche.report(id)? })
    }

    pub fn alert_broken_seal(&self, id: MissionId, error: &str) -> Result<()> {
        let next_step = format!(
            "Find out what changed the ruche. `opencomb mission edit {id} FILE` proposes the mission again."
        );
        self.ruche.raise_as(
            Severity::Critical,
            &format!("mission {id}"),
            &format!("Not launched: {error}"),
            &next_step,
        )
    }

    /// A decision holds only for what was on screen when it was taken.
    fn undecided(&self, id: MissionId, digest: Option<&str>, person: &Person) -> Result<MissionDetail> {
        let detail = self.show_mission(id, person)?;
        let state = detail.mission.state;
        ensure!(state == MissionState::Proposed, "mission {id} is not waiting for a decision: it is {state}");
        ensure!(
            digest.is_none_or(|digest| digest == detail.digest),
            "mission {id} changed after it was shown; read it again"
        );
        Ok(detail)
    }
}

fn stopped_by(person: &Person) -> String {
    format!("stopped by {}", person.user)
}
