//! Chooses what flies next, checks its seals and its vitals, and commits its cycle before it starts.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::briefing::Brief;
use super::confinement::Purpose;
use super::core::Core;
use super::desk::Desk;
use super::flight::Flight;
use super::halt::Halt;
use super::outfit::Outfit;
use crate::base::name::Name;
use crate::model::ids::{CycleId, MissionId};
use crate::model::mission::Cleared;
use crate::model::teinte::Teinte;
use crate::model::vitals::{self, Amount, Level};
use crate::protocol::{Bee, BeeState, CycleState, LineKind, LogId, Mission, MissionState, Role, Severity};
use crate::ruche::log::Log;
use crate::ruche::{self, Account, Chain, Ending, Harvest, Revoked, Trust};

/// The core's hold on a running cycle.
pub struct InFlight {
    pub bee: Name,
    pub mission: MissionId,
    pub desk: Arc<Desk>,
    /// As it was at launch.
    pub carnet_revision: u32,
}

impl Core {
    /// Gives the time at which something more comes due by itself.
    pub fn launch_what_is_due(&mut self) -> Result<Option<Timestamp>> {
        let now = ruche::now();
        self.fold_what_is_due()?;
        while let Some((bee, mission)) = self.next_due()? {
            self.launch(&bee, &mission)?;
        }
        let rests = self.ruche.bees()?.into_iter().filter_map(|bee| bee.rest?.until);
        let rounds = self.ruche.open_missions()?.into_iter().filter_map(|mission| mission.due);
        Ok(rests.chain(rounds).filter(|time| *time > now).min())
    }

    pub fn has_room(&self) -> bool {
        !self.stopping
            && !self.room.full
            && self.flights.len() + self.folds.len() < self.ruche.config.supervisor.max_in_flight.get()
    }

    /// The mission that each bee would fly next: the one that it has begun, before any other.
    pub fn queue(&self) -> Result<Vec<Mission>> {
        let (mut missions, asking) = (self.ruche.open_missions()?, self.ruche.open_questions()?);
        missions.retain(|mission| {
            mission.state != MissionState::Proposed && asking.iter().all(|question| !question.holds(mission))
        });
        let now = ruche::now();
        missions.sort_by_key(|mission| {
            (mission.state != MissionState::Running, mission.due.filter(|due| *due > now))
        });
        Ok(missions)
    }

    /// The bee that has waited longest goes first.
    fn next_due(&self) -> Result<Option<(Bee, Mission)>> {
        if !self.has_room() {
            return Ok(None);
        }
        let mut missions = self.queue()?;
        missions.retain(|mission| mission.due.is_none_or(|due| due <= ruche::now()));
        if missions.is_empty() {
            return Ok(None);
        }
        let idle = self.ruche.bees()?.into_iter().filter(|bee| bee.state == BeeState::Idle);
        let due = idle
            .filter_map(|bee| Some((missions.iter().find(|mission| mission.bee == bee.name)?.clone(), bee)));
        let first =
            due.min_by_key(|(mission, bee)| (bee.last_cycle.as_ref().map(|cycle| cycle.id), mission.id));
        Ok(first.map(|(mission, bee)| (bee, mission)))
    }

    /// Every path through here either starts a cycle or takes the mission or the bee out of the queue.
    fn launch(&mut self, bee: &Bee, mission: &Mission) -> Result<()> {
        let outfit = match self.outfit(bee) {
            Ok(outfit) => outfit,
            Err(error) => return self.fail_round(mission, &format!("{} cannot fly: {error:#}", bee.name)),
        };
        let verified = match self.ruche.verify_launch(mission) {
            Ok(verified) => verified,
            Err(error) => {
                let error = format!("{error:#}");
                return self.ruche.atomically(|| {
                    self.ruche.set_mission_state(mission.id, MissionState::Failed, Some(&error))?;
                    self.alert_broken_seal(mission.id, &error)
                });
            }
        };
        let verified = match Cleared::clear(verified, bee.settings.walls.confidential) {
            Ok(cleared) => cleared,
            Err(blocked) => {
                self.ruche.set_mission_state(mission.id, MissionState::Failed, Some(&blocked.to_string()))?;
                return self.alert_guard(mission, &blocked).map(drop);
            }
        };
        let account = self.account(bee, Some(mission.id))?;
        if let Level::Empty(scope, reason) = vitals::level(&self.purses(&account)?, Amount::default()) {
            let (halt, thresholds) = (Halt::no_nectar(scope, reason), self.ruche.config.thresholds());
            let Some(trouble) = halt.trouble else { return self.fail_round(mission, &halt.reason) };
            return self
                .change_condition(&bee.name, |condition| {
                    condition.suffer(trouble, halt.reason, thresholds, ruche::now())
                })
                .map(drop);
        }
        if self.pace(&bee.name)? {
            return Ok(());
        }
        match self.ruche.pin_release(mission) {
            Err(error) if !ruche::lacks_room(&error) => {
                return self.fail_round(mission, &format!("{error:#}"));
            }
            pinned => pinned?,
        }
        let brief = match self.brief(bee, Some(&verified), Trust::Held) {
            Ok(brief) => brief,
            Err(error) => return self.ground_for_memory(bee, &error),
        };
        if let Err(error) = self.ruche.verify_phares(&brief.phares) {
            return self.ground(bee, &error, "`opencomb phare remove ID`");
        }
        let cycle = self.ruche.begin_cycle(&verified, mission.round, &brief.phares)?;
        self.take_off(Account { cycle: Some(cycle), ..account }, bee, outfit, verified, brief).or_else(
            |error| {
                let ending = Ending::without_report(CycleState::Failed, format!("{error:#}"));
                self.insist(move |core| core.record_ending(cycle, &ending, None))
            },
        )
    }

    /// Offers the last good revision of whichever is damaged.
    pub fn ground_for_memory(&self, bee: &Bee, error: &anyhow::Error) -> Result<()> {
        let chain = if self.ruche.memory(bee, Trust::Held).is_err() { Chain::Horizon } else { Chain::Carnet };
        let (good, _) = self.ruche.last_good(chain, bee);
        let loss = if good == 0 { ", which is empty" } else { "" };
        self.ground(
            bee,
            error,
            &format!(
                "`opencomb horizon restore {}` takes its {chain} back to revision {good}{loss}",
                bee.name
            ),
        )
    }

    fn ground(&self, bee: &Bee, error: &anyhow::Error, remedy: &str) -> Result<()> {
        let first = match error.is::<Revoked>() {
            true => "Read it, and `opencomb key vouch` for it if it is sound. Or else",
            false => "Find out what changed the ruche. Then",
        };
        let next_step = format!("{first} {remedy}, and `opencomb bee resume {}`.", bee.name);
        self.ruche.atomically(|| {
            self.ruche.set_paused(&bee.name, Some(Role::Operatrice))?;
            self.ruche.raise_as(
                Severity::Critical,
                &format!("bee {}", bee.name),
                &format!("Paused: {error:#}"),
                &next_step,
            )
        })
    }

    fn take_off(
        &mut self,
        account: Account,
        bee: &Bee,
        outfit: Outfit,
        mission: Cleared,
        brief: Brief,
    ) -> Result<()> {
        let (cycle, terms, config) =
            (account.cycle.unwrap_or(CycleId(0)), mission.terms(), &self.ruche.config);
        let log = Log::open(
            &self.ruche.layout.log(&LogId::Cycle(cycle)),
            (config.logs.max_mib.get() as u64) << 20,
        )?
        .echoing(self.merged_log.echo(&bee.name));
        let run = format!("run {} of {}", mission.run(), terms.limits.cycles);
        log.line(
            LineKind::Note,
            &format!("cycle {cycle} starts: mission {}, {run}, seals verified", terms.mission),
        );

        let desk = Desk::open(self, bee, account, log)?;
        self.mark_cycle(
            &desk,
            &Teinte::mix([&bee.teinte, mission.teinte(), &brief.teinte(), &self.unwatched(bee)?]),
        )?;
        let plan = self.confine(bee, Purpose::Cycle(cycle), outfit, desk.listener())?;
        let in_flight = InFlight {
            bee: bee.name.clone(),
            mission: terms.mission,
            desk: desk.clone(),
            carnet_revision: bee.carnet_revision,
        };
        let (layout, made) = (self.ruche.layout.clone(), self.ruche.made(terms.mission)?);
        let (flight, core) =
            (Flight { bee: bee.clone(), mission, brief, desk, layout, made }, self.handle.clone());
        self.flights.insert(cycle, in_flight);
        tracing::info!(%cycle, bee = &*bee.name, "launched");
        tokio::spawn(async move {
            // In a task of its own, so that even a panic lands the cycle.
            let flown = tokio::spawn(async { flight.fly(plan.prove().await?).await }).await;
            let (ending, harvest) = flown.unwrap_or_else(|panic| Err(panic.into())).unwrap_or_else(|error| {
                (Ending::without_report(CycleState::Failed, format!("{error:#}")), Harvest::default())
            });
            core.tell(move |core| core.land(cycle, ending, harvest));
        });
        Ok(())
    }
}
