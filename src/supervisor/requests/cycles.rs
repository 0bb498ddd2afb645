//! Requests about cycles.

use anyhow::{Result, ensure};

use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use crate::protocol::{Cycle, CycleDetail, CycleList, CycleShow, CycleState, CycleStop};
use crate::supervisor::people::Person;
use crate::supervisor::proposals;
use crate::supervisor::state::State;
use crate::supervisor::stopping::stop_cycle;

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
    stop_cycle(&state.ruche, &state.flights, cycle.id, &stopped_by(entry.person))?;
    entry.record(&state.ruche, &proposals::describe(&state.ruche.missions().get(cycle.mission)?), ())
}

pub fn stopped_by(person: &Person) -> String {
    format!("stopped by {}", person.user)
}
