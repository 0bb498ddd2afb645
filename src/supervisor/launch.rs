//! Chooses what flies next, checks its seals, and commits its cycle before it starts.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use tokio::sync::watch;

use super::confinement::{self, Outfit, Purpose};
use super::core::Core;
use super::flight::{Flight, Halt};
use crate::horizon::Memory;
use crate::mission::Verified;
use crate::name::Name;
use crate::propolis::proxy::Event;
use crate::protocol::{Bee, BeeState, CycleState, LineKind, LogId, Mission, MissionState, Role};
use crate::ruche::Ending;
use crate::ruche::log::Log;
use crate::teinte::Teinte;

/// The core's hold on a running cycle.
pub struct InFlight {
    pub bee: Name,
    pub mission: i64,
    pub log: Arc<Log>,
    pub halted: watch::Sender<Option<Halt>>,
    /// The mark of what the cycle was given.
    given: Teinte,
    reached_out: Arc<AtomicBool>,
}

impl InFlight {
    /// The first reason given is the one that stands.
    pub fn halt(&self, state: CycleState, reason: String) {
        self.halted.send_modify(|halt| *halt = halt.take().or(Some(Halt { state, reason })));
    }

    /// The mark of what the cycle produces.
    pub fn teinte(&self) -> Teinte {
        self.given.max(Teinte::public_if(self.reached_out.load(Ordering::Relaxed)))
    }
}

impl Core {
    pub fn launch_what_is_due(&mut self) -> Result<()> {
        while let Some((bee, mission)) = self.next_due()? {
            self.launch(&bee, &mission)?;
        }
        Ok(())
    }

    /// The bee that has waited longest goes first. It finishes the mission that it has begun before it starts another.
    fn next_due(&self) -> Result<Option<(Bee, Mission)>> {
        if self.stopping || self.flights.len() >= self.ruche.config.supervisor.max_in_flight.get() {
            return Ok(None);
        }
        let mut missions = self.ruche.open_missions()?;
        missions.retain(|mission| mission.state != MissionState::Proposed);
        missions.sort_by_key(|mission| mission.state != MissionState::Running);
        let mut bees = self.ruche.bees()?;
        bees.retain(|bee| bee.state == BeeState::Idle);
        let due = bees
            .into_iter()
            .filter_map(|bee| Some((missions.iter().find(|mission| mission.bee == bee.name)?.clone(), bee)));
        let first =
            due.min_by_key(|(mission, bee)| (bee.last_cycle.as_ref().map(|cycle| cycle.id), mission.id));
        Ok(first.map(|(mission, bee)| (bee, mission)))
    }

    /// Every path through here either starts a cycle or takes the mission or the bee out of the queue.
    fn launch(&mut self, bee: &Bee, mission: &Mission) -> Result<()> {
        let outfit = match self.outfit(bee) {
            Ok(outfit) => outfit,
            Err(error) => {
                return self.fail_mission(mission.id, &format!("{} cannot fly: {error:#}", bee.name));
            }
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
        let (memory, phares) = match (self.ruche.verified_memory(bee), self.ruche.verified_phares(&bee.name))
        {
            (Ok(memory), Ok(phares)) => (memory, phares.into_iter().map(|phare| phare.text).collect()),
            (Err(error), _) => {
                return self.ground(bee, &error, &format!("`opencomb horizon restore {}`", bee.name));
            }
            (_, Err(error)) => return self.ground(bee, &error, "`opencomb phare remove ID`"),
        };
        let cycle = self.ruche.begin_cycle(&verified)?;
        self.take_off(cycle, bee, outfit, verified, memory, phares).or_else(|error| {
            self.record_ending(cycle, &Ending::without_report(CycleState::Failed, format!("{error:#}")), None)
        })
    }

    pub fn ground(&self, bee: &Bee, error: &anyhow::Error, remedy: &str) -> Result<()> {
        let next_step = format!(
            "Find out what changed the ruche. Then {remedy}, and `opencomb bee resume {}`.",
            bee.name
        );
        self.ruche.atomically(|| {
            self.ruche.set_paused(&bee.name, Some(Role::Operatrice))?;
            self.ruche.raise(&format!("bee {}", bee.name), &format!("Paused: {error:#}"), &next_step)
        })
    }

    fn take_off(
        &mut self,
        cycle: i64,
        bee: &Bee,
        outfit: Outfit,
        mission: Verified,
        memory: Memory,
        phares: Vec<String>,
    ) -> Result<()> {
        let limit = (self.ruche.config.logs.max_mib.get() as u64) << 20;
        let log = Arc::new(Log::open(&self.ruche.layout.log(&LogId::Cycle(cycle)), limit)?);
        let terms = mission.terms();
        let run = format!("run {} of {}", mission.run(), terms.limits.cycles);
        log.line(
            LineKind::Note,
            &format!("cycle {cycle} starts: mission {}, {run}, seals verified", terms.mission),
        );

        let (halted, halt) = watch::channel(None);
        let in_flight = InFlight {
            bee: bee.name.clone(),
            mission: terms.mission,
            log: log.clone(),
            halted,
            given: memory.teinte.max(terms.teinte),
            reached_out: Arc::default(),
        };
        let has_model = outfit.provider.is_some();
        let plan = self.confine(bee, Purpose::Cycle(cycle), outfit, self.door_listener(cycle, &in_flight))?;
        let (session, core) = (self.ruche.session(&bee.name)?, self.handle.clone());
        let flight = {
            let (bee, core) = (bee.clone(), core.clone());
            async move {
                let confinement = plan.prove().await?;
                Flight { bee, mission, phares, memory, session, has_model, confinement, log, halt, core }
                    .fly()
                    .await
            }
        };
        self.flights.insert(cycle, in_flight);
        tracing::info!(cycle, bee = &*bee.name, "launched");
        tokio::spawn(async move {
            // In a task of its own, so that even a panic lands the cycle.
            let ending = tokio::spawn(flight).await.map_err(Into::into).and_then(|ending| ending);
            let ending = ending.unwrap_or_else(|error: anyhow::Error| {
                Ending::without_report(CycleState::Failed, format!("{error:#}"))
            });
            core.tell(move |core| core.land(cycle, ending));
        });
        Ok(())
    }

    fn door_listener(&self, cycle: i64, flight: &InFlight) -> impl Fn(Event) + Send + Sync + use<> {
        let (log, reached_out, core) = (flight.log.clone(), flight.reached_out.clone(), self.handle.clone());
        move |event| {
            if let Some((kind, line)) = confinement::verdict(&event) {
                log.line(kind, &line);
            }
            match event {
                Event::Allowed(_) => reached_out.store(true, Ordering::Relaxed),
                Event::Counted(tokens) => {
                    core.tell(move |core| core.ruche.count_tokens(cycle, tokens.input, tokens.output))
                }
                Event::Refused { .. } | Event::Failed { .. } => {}
            }
        }
    }
}
