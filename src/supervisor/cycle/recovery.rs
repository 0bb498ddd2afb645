//! A cycle during which the last supervisor died. It is not run again, and a crash in here is mended by the next start.

use anyhow::Result;

use super::finish::last_line;
use super::rounds::{self, CycleOutcome};
use crate::model::ids::CycleId;
use crate::model::teinte::Teinte;
use crate::protocol::{BeeSettings, Cycle, CycleState, LogId};
use crate::ruche::logs::Log;
use crate::ruche::{Ending, Ruche};
use crate::supervisor::egress::Egress;
use crate::supervisor::guard;

pub fn recover(ruche: &Ruche, egress: &Egress, id: CycleId) -> Result<()> {
    let cycle = ruche.cycles().get(id)?;
    let ending = match cycle.reason.clone() {
        Some(stop) => Ending::without_report(CycleState::Stopped, stop),
        None => Ending::without_report(
            CycleState::Interrupted,
            "the supervisor ended during the cycle".to_owned(),
        ),
    };
    // Together, or a second crash would lose the mark.
    ruche.db.atomically(|| {
        rounds::end_cycle(
            ruche,
            &cycle,
            CycleOutcome { ending: &ending, stop_reason: None, awaits_answer: false },
        )?;
        mark_what_was_hidden(ruche, egress, &cycle)
    })?;
    let (kind, line) = last_line(ruche, id, &ending);
    match Log::open(&ruche.layout.log(&LogId::Cycle(id)), 0) {
        Ok(log) => log.close(kind, &line),
        Err(error) => tracing::error!("{error:#}"),
    }
    Ok(())
}

/// A crash can come between a connection and the record of its mark.
fn mark_what_was_hidden(ruche: &Ruche, egress: &Egress, cycle: &Cycle) -> Result<()> {
    let bee = ruche.bees().get(&cycle.bee)?;
    let trusted = ruche.teintes().trusted_hosts()?;
    let BeeSettings { allow, walls, .. } = &bee.settings;
    let exposed = !walls.confidential
        && (!walls.presets.is_empty() || allow.iter().any(|rule| !trusted.contains(rule)));
    let unknown = Teinte::public_if(
        exposed && !bee.teinte.is_public(),
        &format!("a crash hid what {} read in cycle {}", bee.name, cycle.id),
    );
    ruche.cycles().set_teinte(cycle.id, &bee.teinte.with(&unknown))?;
    guard::mark(ruche, egress, &bee.name, &unknown)
}
