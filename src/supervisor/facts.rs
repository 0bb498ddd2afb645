//! Commits each fact, all of it or none, so that it can be tried again.

use anyhow::Result;

use super::cycle::{self, Compactions};
use super::egress::Egress;
use super::events::Fact;
use super::state::State;
use super::{delivery, guard, projects, swarmlets};
use crate::ruche::{Ruche, cannot_write_yet, is_database_damage, lacks_room};

pub fn submit(state: &mut State, fact: Fact) -> Result<()> {
    let State { ruche, egress, compactions, pending, .. } = state;
    pending.submit(fact, |fact| commit(ruche, egress, compactions, fact))
}

/// Says whether anything was committed.
pub fn flush_pending_writes(state: &mut State) -> Result<bool> {
    let State { ruche, egress, compactions, pending, disk, .. } = state;
    let mut committed = pending.retry(|fact| {
        let outcome = ruche.db.without_waiting(|| commit(ruche, egress, compactions, fact));
        if outcome.as_ref().is_err_and(lacks_room) {
            disk.note_refusal();
        }
        outcome
    });
    if ruche.alerts().has_unsaved() && !pending.is_blocked() {
        match ruche.db.without_waiting(|| ruche.alerts().save_unsaved()) {
            Err(error) if cannot_write_yet(&error) || is_database_damage(&error) => {}
            saved => committed = saved.map(|()| true)?,
        }
    }
    Ok(committed)
}

fn commit(ruche: &Ruche, egress: &Egress, compactions: &mut Compactions, fact: &mut Fact) -> Result<()> {
    match fact {
        // The next model call waits behind this commit. The next tick takes it to the drive.
        Fact::Charged { account, charge } => {
            ruche.db.without_sync(|| ruche.spending().charge(account, *charge))
        }
        Fact::RateLearned { bee, rate } => ruche.bees().set_rate(bee, *rate),
        Fact::SessionSaved { bee, session } => ruche.bees().save_session(bee, session),
        Fact::NoticesPlaced { bee, placements } => ruche.bees().save_placements(bee, placements),
        Fact::Tinted { bee, teinte } => guard::mark(ruche, egress, bee, teinte),
        Fact::PhareDelivered { phare, bee } => ruche.phares().mark_delivered(*phare, bee),
        Fact::CycleEnded(end) => cycle::finish(ruche, egress, end).map(|bee| compactions.look_at(bee)),
        Fact::CaughtUp(mission, conflicts) => ruche.db.atomically(|| {
            ruche.clones().change_work(*mission, |work| {
                work.conflicts.extend(conflicts.iter().cloned());
                work.conflicts.sort();
                work.conflicts.dedup();
            })
        }),
        Fact::StageEnded(end) => delivery::record_outcome(ruche, end),
        Fact::ProjectSynced(synced) => projects::record_sync(ruche, synced),
        Fact::CycleCut(cycle, cycle_results) => cycle::recover(ruche, egress, *cycle, cycle_results),
        Fact::Restarted => ruche.db.atomically(|| {
            ruche.bees().interrupt_compactions()?;
            ruche.swarmlets().interrupt_runs()
        }),
        Fact::CompactionEnded(end) => {
            cycle::record_compaction(ruche, end).map(|()| compactions.look_at(end.bee.clone()))
        }
        Fact::SwarmletEnded(end) => swarmlets::record_end(ruche, end),
        Fact::LogsRemoved(removals) => ruche.removed_logs().record(removals),
        Fact::Alert(alert) => alert.raise(ruche),
        Fact::Requested { by, audit } => ruche.journal().record(by, audit.kind, &audit.what),
    }
}
