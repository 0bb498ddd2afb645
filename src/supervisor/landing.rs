//! What follows a cycle: its record, its report in the Vif, its bee's vitals, and what becomes of its mission.

use anyhow::{Context, Result};
use jiff::SignedDuration;
use jiff::tz::TimeZone;

use super::core::Core;
use super::desk::Desk;
use super::halt::Halt;
use super::launch::InFlight;
use crate::base::text;
use crate::model::ids::CycleId;
use crate::model::sceau;
use crate::model::vitals::Outcome;
use crate::protocol::{CycleState, LineKind, Mission, MissionState};
use crate::ruche::log::Log;
use crate::ruche::{self, Ending, Harvest, Trust};

/// Rounds that are this far apart cannot burn a night, so finding nothing to do is no Vertige.
const LEISURELY: SignedDuration = SignedDuration::from_mins(55);

impl Core {
    pub fn land(&mut self, cycle: CycleId, ending: Ending, harvest: Harvest) -> Result<()> {
        let flight = self.flights.remove(&cycle).context("a cycle landed twice")?;
        self.stop_runs(|run| run.by == format!("bee:{}", flight.bee));
        self.retention.add(flight.desk.log.progress().borrow().size);
        self.insist(move |core| core.record_landing(cycle, &flight, &ending, &harvest))?;
        self.fold_what_is_due()
    }

    fn record_landing(
        &mut self,
        cycle: CycleId,
        flight: &InFlight,
        ending: &Ending,
        harvest: &Harvest,
    ) -> Result<()> {
        let (desk, halt) = (&flight.desk, flight.desk.halted.borrow().clone());
        let recorded = self.ruche.atomically(|| {
            match self.remember(cycle, desk, ending) {
                Err(error) if !ruche::lacks_room(&error) => {
                    self.ground_for_memory(&self.ruche.bee(&flight.bee)?, &error)?;
                }
                remembered => remembered?,
            }
            self.ruche.record_harvest(flight.mission, harvest)?;
            self.record_ending(cycle, ending, halt.as_ref())?;
            self.tire(flight, ending, harvest, halt)
        });
        if desk.log.progress().borrow().live {
            self.close_log(&desk.log, cycle, ending);
        }
        recorded?;
        self.may_overflow.insert(flight.bee.clone());
        if harvest.digest.is_some() || harvest.branch.is_some() {
            self.ruche.tidy_store(flight.mission)?;
        }
        Ok(())
    }

    pub fn record_ending(&self, cycle: CycleId, ending: &Ending, halt: Option<&Halt>) -> Result<()> {
        tracing::info!(%cycle, state = %ending.state, "ended");
        self.ruche.atomically(|| {
            self.ruche.end_cycle(cycle, ending)?;
            let mut mission = self.ruche.mission(self.ruche.cycle(cycle)?.mission)?;
            let asks = self.ruche.open_questions()?.iter().any(|question| question.holds(&mission));
            if asks
                && ending.state == CycleState::Done
                && !ending.finished
                && mission.limits.next_run(mission.tally()).is_none()
            {
                mission = self.ruche.give_back_run(mission.id)?;
            }
            let more =
                mission.limits.next_run(mission.tally()).is_some() && !halt.is_some_and(|halt| halt.last);
            let done = ending.state == CycleState::Done && (ending.finished || !more);
            // A stop that came just as the cycle ended well still stops what was to follow.
            let stop = halt.filter(|halt| halt.state == CycleState::Stopped);
            let reason = ending.reason.as_deref().unwrap_or_default();
            match (ending.state, stop) {
                (_, Some(stop)) if !done || mission.limits.schedule.is_some() => {
                    self.ruche.close_round(mission.id, MissionState::Stopped, Some(&stop.reason), None)
                }
                _ if done => self.end_round(&mission, MissionState::Done, None),
                (CycleState::Interrupted, _) => {
                    self.fail_round(&mission, &format!("cycle {cycle} was interrupted: {reason}"))
                }
                _ if more => Ok(()),
                _ => self.fail_round(&mission, &format!("cycle {cycle} failed: {reason}")),
            }
        })
    }

    pub fn fail_round(&self, mission: &Mission, reason: &str) -> Result<()> {
        let id = mission.id;
        let then = match mission.limits.schedule {
            Some(_) => format!("Its schedule goes on; `opencomb mission stop {id}` ends it."),
            None => format!("`opencomb mission retry {id}` proposes it again."),
        };
        self.ruche.atomically(|| {
            self.end_round(mission, MissionState::Failed, Some(reason))?;
            self.ruche.raise(
                &format!("mission {id}"),
                &self.discreetly(&mission.bee, reason, "It failed."),
                &format!("Read `opencomb mission logs {id}`. {then}"),
            )
        })
    }

    /// A mission with a schedule waits for its next round; any other ends as `state`.
    fn end_round(&self, mission: &Mission, state: MissionState, reason: Option<&str>) -> Result<()> {
        let due = mission.limits.next_round(ruche::now(), TimeZone::system()).unwrap_or_default();
        self.ruche.close_round(
            mission.id,
            if due.is_some() { MissionState::Scheduled } else { state },
            reason,
            due,
        )
    }

    fn remember(&self, cycle: CycleId, desk: &Desk, ending: &Ending) -> Result<()> {
        let outcome = ending.reason.as_ref().map(|reason| format!("({}: {reason})", ending.state));
        let parts: Vec<&str> = [ending.report.as_str()]
            .into_iter()
            .chain(outcome.as_deref())
            .filter(|part| !part.is_empty())
            .collect();
        let report = if parts.is_empty() { "(done, with no report)".to_owned() } else { parts.join("\n") };
        let (bee, teinte) = (self.ruche.bee(&desk.account.bee)?, desk.teinte());
        self.ruche.set_cycle_teinte(cycle, &teinte)?;
        self.mark(&bee.name, &teinte)?;
        let number = self.ruche.remember(
            &bee,
            format!("cycle {cycle}"),
            report,
            teinte,
            &format!("bee:{}", bee.name),
        )?;
        // A session has seen its own report, unless something was fed in between.
        if let Some(mut session) = self.ruche.session(&bee.name)?.filter(|session| session.seen + 1 == number)
        {
            session.seen = number;
            self.ruche.save_session(&bee.name, &session)?;
        }
        Ok(())
    }

    fn tire(&self, flight: &InFlight, ending: &Ending, harvest: &Harvest, halt: Option<Halt>) -> Result<()> {
        let (bee, mission, now) =
            (self.ruche.bee(&flight.bee)?, self.ruche.mission(flight.mission)?, ruche::now());
        let at_leisure =
            mission.state == MissionState::Done || mission.due.is_some_and(|due| due > now + LEISURELY);
        let outcome = match (ending.state, halt) {
            (CycleState::Stopped | CycleState::Interrupted, _) => return Ok(()),
            (_, Some(Halt { trouble: Some(trouble), reason, .. })) => Outcome::Halted(trouble, reason),
            (CycleState::Done, _) if at_leisure || mission.limits.may_idle => Outcome::Finished,
            (CycleState::Done, _) => {
                let written = bee.carnet_revision != flight.carnet_revision;
                let carnet = self
                    .ruche
                    .carnet(&bee, Trust::Listed)
                    .ok()
                    .flatten()
                    .filter(|_| written)
                    .map(|carnet| carnet.text);
                let changes: Vec<_> = harvest.digest.iter().cloned().chain(carnet).collect();
                Outcome::Worked {
                    changes: (!changes.is_empty()).then(|| sceau::sha256(changes.concat())),
                    report: sceau::sha256(&ending.report),
                }
            }
            _ => Outcome::Failed,
        };
        let thresholds = self.ruche.config.thresholds();
        let rest = self.change_condition(&bee.name, |condition| condition.after(outcome, thresholds, now))?;
        rest.iter().for_each(|rest| {
            flight.desk.log.line(LineKind::Note, &format!("{} is {}", bee.name, rest.words(now)))
        });
        Ok(())
    }

    pub fn close_log(&self, log: &Log, cycle: CycleId, ending: &Ending) {
        let mut line = format!("cycle {cycle} {}", ending.state);
        line.extend(ending.reason.iter().map(|reason| format!(": {reason}")));
        if let Some(spent) = self
            .ruche
            .cycle(cycle)
            .ok()
            .map(|cycle| cycle.spending)
            .filter(|spent| spent.tokens() > 0 || spent.cost_usd.is_some())
        {
            let [input, output] = [spent.input_tokens, spent.output_tokens].map(text::grouped);
            line += &format!(" · {input} tokens in, {output} out · cost {}", spent.cost());
        }
        log.close(if ending.state == CycleState::Failed { LineKind::Error } else { LineKind::Note }, &line);
    }
}
