//! A cycle during which the last supervisor died. It is handed in but not run again, and a crash in here is mended by the next start.

use anyhow::Result;
use futures_util::future::try_join_all;
use tokio::task::JoinHandle;

use super::finish::last_line;
use super::hand_in::HandIn;
use super::rounds::{self, CycleOutcome};
use crate::model::ids::CycleId;
use crate::model::teinte::Teinte;
use crate::propolis::enclos::pod::Recovery;
use crate::protocol::{BeeSettings, Cycle, CycleState, LogId};
use crate::ruche::logs::Log;
use crate::ruche::{CycleResults, Ending, Ruche};
use crate::supervisor::confinement::Confiner;
use crate::supervisor::egress::Egress;
use crate::supervisor::events::Fact;
use crate::supervisor::guard;
use crate::supervisor::mailbox::Mailbox;

/// The cycle stays `running`, so its bee takes no other, until the task has reported what it made.
pub fn hand_in_cut_cycle(
    ruche: &Ruche,
    confiner: &Confiner,
    mailbox: &Mailbox,
    pods: &[Recovery],
    cycle: Cycle,
) -> JoinHandle<()> {
    let home = ruche.layout.home(&cycle.bee);
    let pods = try_join_all(pods.iter().filter(|pod| pod.home == home).map(|pod| pod.outcome.clone()));
    let hand_in = ruche
        .bees()
        .get(&cycle.bee)
        .and_then(|bee| HandIn::new(ruche, confiner, &bee, &ruche.missions().get(cycle.mission)?));
    let log = Log::open(&ruche.layout.log(&LogId::Cycle(cycle.id)), u64::MAX).ok();
    let mailbox = mailbox.clone();
    tokio::spawn(async move {
        let lost = pods.await.err();
        let mut cycle_results = match hand_in {
            Ok(hand_in) => hand_in.recover(cycle.started, log.as_ref()).await,
            Err(error) => CycleResults {
                failure: Some(format!("its work could not be handed in: {error:#}")),
                ..CycleResults::default()
            },
        };
        cycle_results.failure = lost.or(cycle_results.failure);
        mailbox.record(Fact::CycleCut(cycle.id, Box::new(cycle_results)));
    })
}

pub fn recover(ruche: &Ruche, egress: &Egress, id: CycleId, cycle_results: &CycleResults) -> Result<()> {
    let cycle = ruche.cycles().get(id)?;
    let ending = match cycle.reason.clone() {
        Some(stop) => Ending::without_report(CycleState::Stopped, stop),
        None => Ending::without_report(
            CycleState::Interrupted,
            "the supervisor ended during the cycle".to_owned(),
        ),
    };
    let ending = ending.after(cycle_results);
    // Together, or a second crash would lose the mark.
    ruche.db.atomically(|| {
        // First, since a goal's branch takes the marks that its cycles have by then.
        mark_what_was_hidden(ruche, egress, &cycle)?;
        ruche.results().record(cycle.mission, cycle_results)?;
        let hand_in_failure = cycle_results.failure.as_deref();
        let has_begun = ruche.layout.survey(cycle.mission).exists();
        rounds::end_cycle(
            ruche,
            &cycle,
            CycleOutcome {
                ending: &ending,
                stop_reason: None,
                awaits_answer: false,
                hand_in_failure,
                has_begun,
            },
        )
    })?;
    ruche.results().tidy(cycle.mission, cycle_results);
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
