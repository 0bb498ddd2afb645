//! What follows a cycle: its record, its report in the Vif, and what becomes of its mission.

use anyhow::{Context, Result};

use super::core::Core;
use super::launch::InFlight;
use crate::horizon::prompt;
use crate::protocol::{CycleState, LineKind, LogId, MissionState};
use crate::ruche::Ending;
use crate::ruche::log::Log;
use crate::text;

impl Core {
    pub fn land(&mut self, cycle: i64, ending: Ending) -> Result<()> {
        let flight = self.flights.remove(&cycle).context("a cycle landed twice")?;
        let halt = flight.halted.borrow().clone();
        // A stop that came just as the cycle ended well still stops the mission.
        let stop = halt.filter(|halt| halt.state == CycleState::Stopped).map(|halt| halt.reason);
        let recorded = self.ruche.atomically(|| {
            if let Err(error) = self.remember(cycle, &flight, &ending) {
                self.ground(
                    &self.ruche.bee(&flight.bee)?,
                    &error,
                    &format!("`opencomb horizon restore {}`", flight.bee),
                )?;
            }
            self.record_ending(cycle, &ending, stop)
        });
        self.close_log(&flight.log, cycle, &ending);
        recorded
    }

    /// Cycles that were running when the last supervisor died. None is run again without a new approval.
    pub fn recover(&self) -> Result<()> {
        for cycle in self.ruche.running_cycles()? {
            let ending = Ending::without_report(
                CycleState::Interrupted,
                "the supervisor ended during the cycle".to_owned(),
            );
            self.record_ending(cycle.id, &ending, None)?;
            self.close_log(
                &Log::open(&self.ruche.layout.log(&LogId::Cycle(cycle.id)), 0)?,
                cycle.id,
                &ending,
            );
        }
        Ok(())
    }

    pub fn record_ending(&self, cycle: i64, ending: &Ending, stop: Option<String>) -> Result<()> {
        tracing::info!(cycle, state = %ending.state, "ended");
        let mission = self.ruche.mission(self.ruche.cycle(cycle)?.mission)?;
        let finished = mission.runs >= mission.cycles || prompt::says_finished(&ending.report);
        let reason = ending.reason.as_deref().unwrap_or_default();
        self.ruche.atomically(|| {
            match ending.state {
                CycleState::Done if finished => {
                    self.ruche.set_mission_state(mission.id, MissionState::Done, None)?
                }
                CycleState::Done if stop.is_none() => return self.ruche.end_cycle(cycle, ending, false),
                CycleState::Done | CycleState::Stopped => {
                    self.ruche.set_mission_state(
                        mission.id,
                        MissionState::Stopped,
                        stop.as_deref().or(Some(reason)),
                    )?;
                }
                CycleState::Interrupted => {
                    self.fail_mission(mission.id, &format!("cycle {cycle} was interrupted: {reason}"))?
                }
                CycleState::Failed | CycleState::Running => {
                    self.fail_mission(mission.id, &format!("cycle {cycle} failed: {reason}"))?
                }
            }
            self.ruche.end_cycle(cycle, ending, true)
        })
    }

    pub fn fail_mission(&self, id: i64, reason: &str) -> Result<()> {
        let next_step =
            format!("Read `opencomb mission logs {id}`. `opencomb mission retry {id}` proposes it again.");
        self.ruche.atomically(|| {
            self.ruche.set_mission_state(id, MissionState::Failed, Some(reason))?;
            self.ruche.raise(&format!("mission {id}"), reason, &next_step)
        })
    }

    fn remember(&self, cycle: i64, flight: &InFlight, ending: &Ending) -> Result<()> {
        let outcome = ending.reason.as_ref().map(|reason| format!("({}: {reason})", ending.state));
        let parts: Vec<&str> = [ending.report.as_str()]
            .into_iter()
            .chain(outcome.as_deref())
            .filter(|part| !part.is_empty())
            .collect();
        let report = if parts.is_empty() { "(done, with no report)".to_owned() } else { parts.join("\n") };
        let bee = self.ruche.bee(&flight.bee)?;
        let mut memory = self.ruche.verified_memory(&bee)?;
        let (seen, dropped) = (memory.last_number, memory.dropped);
        memory.remember(format!("cycle {cycle}"), report, flight.teinte());
        memory.cut(self.ruche.config.budgets());
        if memory.dropped > dropped {
            let entries = text::count(memory.dropped - dropped, "old message");
            flight.log.line(LineKind::Note, &format!("the Vif was full: the cut dropped {entries}"));
        }
        // A session has seen its own report, unless something was fed in between.
        if let Some(mut session) = self.ruche.session(&bee.name)?.filter(|session| session.seen == seen) {
            session.seen = memory.last_number;
            self.ruche.save_session(&bee.name, &session)?;
        }
        self.ruche.save_memory(&bee, memory, &format!("bee:{}", bee.name))
    }

    fn close_log(&self, log: &Log, cycle: i64, ending: &Ending) {
        let mut line = format!("cycle {cycle} {}", ending.state);
        line.extend(ending.reason.iter().map(|reason| format!(": {reason}")));
        if let Some(spent) =
            self.ruche.cycle(cycle).ok().map(|cycle| cycle.spending).filter(|spent| spent.input_tokens > 0)
        {
            line += &format!(
                " · {} tokens in, {} out",
                text::grouped(spent.input_tokens),
                text::grouped(spent.output_tokens)
            );
        }
        line.extend(ending.cost_usd.map(|cost| format!(" · {}", text::dollars(Some(cost)))));
        log.close(if ending.state == CycleState::Failed { LineKind::Error } else { LineKind::Note }, &line);
    }
}
