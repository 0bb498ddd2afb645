//! Stops a mission, with its open round, its cycle and its check.

use anyhow::Result;

use super::cycle::Flights;
use super::delivery::Stages;
use super::stop_reason::StopReason;
use crate::model::ids::CycleId;
use crate::protocol::{CycleState, Mission, Stage};
use crate::ruche::{Ruche, cannot_write_yet};

pub fn stop_mission(
    ruche: &Ruche,
    flights: &Flights,
    stages: &Stages,
    mission: &Mission,
    reason: &str,
) -> Result<()> {
    let round = ruche.missions().last_round(mission.id)?;
    for open in round.iter().filter(|round| !round.state.has_ended() && round.revision == 1).chain([mission])
    {
        match ruche.cycles().running_of(open.id)? {
            Some(cycle) => stop_cycle(ruche, flights, cycle.id, reason)?,
            None => ruche.missions().stop(open.id, reason)?,
        }
        if open.stage == Some(Stage::Checking) {
            stages.cancel(open.id);
        }
    }
    Ok(())
}

pub fn stop_cycle(ruche: &Ruche, flights: &Flights, id: CycleId, reason: &str) -> Result<()> {
    let flight = flights.get(id);
    if let Ok(flight) = &flight {
        flight.gate.stop(StopReason::new(CycleState::Stopped, reason.to_owned()));
    }
    // So that a crash before its end does not let a schedule go on. A full disk must not prevent a stop.
    match ruche.db.without_waiting(|| ruche.cycles().note_stop(id, reason)) {
        Err(error) if cannot_write_yet(&error) && flight.is_ok() => Ok(()),
        noted => noted,
    }
}
