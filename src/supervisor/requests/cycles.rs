//! Requests about cycles.

use anyhow::{Result, ensure};

use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use crate::model::ids::CycleId;
use crate::protocol::{Cycle, CycleDetail, CycleList, CycleShow, CycleState, CycleStop};
use crate::ruche::{Ruche, cannot_write_yet};
use crate::supervisor::cycle::Flights;
use crate::supervisor::people::Person;
use crate::supervisor::proposals;
use crate::supervisor::state::State;
use crate::supervisor::stop_reason::StopReason;

impl Serve for CycleList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Cycle>> {
        conversation.read(move |state| state.ruche.cycles().page(self.before)).await
    }
}

impl Serve for CycleShow {
    async fn serve(self, conversation: &mut Conversation) -> Result<CycleDetail> {
        conversation
            .read(move |state| {
                let cycles = state.ruche.cycles();
                Ok(CycleDetail { cycle: cycles.get(self.id)?, report: cycles.report(self.id)? })
            })
            .await
    }
}

impl Serve for CycleStop {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change_urgently(self, stop).await
    }
}

fn stop(request: &CycleStop, state: &mut State, entry: &mut Entry<CycleStop>) -> Result<Recorded<()>> {
    let cycle = state.ruche.cycles().get(request.id)?;
    ensure!(cycle.state == CycleState::Running, "cycle {} is not in flight: it is {}", cycle.id, cycle.state);
    stop_cycle(&state.ruche, &state.flights, cycle.id, entry.person)?;
    entry.record(&state.ruche, &proposals::describe(&state.ruche.missions().get(cycle.mission)?), ())
}

pub fn stop_cycle(ruche: &Ruche, flights: &Flights, id: CycleId, person: &Person) -> Result<()> {
    let flight = flights.get(id);
    if let Ok(flight) = &flight {
        flight.gate.stop(StopReason::new(CycleState::Stopped, stopped_by(person)));
    }
    // So that a crash before its end does not let a schedule go on. A full disk must not prevent a stop.
    match ruche.db.without_waiting(|| ruche.cycles().note_stop(id, &stopped_by(person))) {
        Err(error) if cannot_write_yet(&error) && flight.is_ok() => Ok(()),
        noted => noted,
    }
}

pub fn stopped_by(person: &Person) -> String {
    format!("stopped by {}", person.user)
}
