//! Commits a cycle, gives it a log, a door and a mark, and starts its task.

use std::panic::AssertUnwindSafe;

use anyhow::{Result, anyhow};
use futures_util::FutureExt;

use super::call_gate::CallGate;
use super::flights::{Flights, InFlight};
use super::hand_in::HandIn;
use super::input::CycleInput;
use super::readying::Readying;
use super::repository::Repository;
use super::run::Flight;
use crate::brain;
use crate::model::ids::CycleId;
use crate::model::mission::Cleared;
use crate::model::teinte::Teinte;
use crate::propolis::proxy::Provider;
use crate::protocol::{Bee, CycleState, LineKind, LogId};
use crate::ruche::logs::Log;
use crate::ruche::{Account, CycleResults, Ending};
use crate::supervisor::confinement::Folders;
use crate::supervisor::egress::Reach;
use crate::supervisor::events::{CycleEnd, Event, Fact};
use crate::supervisor::guard;
use crate::supervisor::host_check::Equipment;
use crate::supervisor::launcher::Launcher;
use crate::supervisor::stop_reason::StopReason;

/// A mission that has passed every check for one more cycle.
pub struct ClearedCycle {
    pub mission: Cleared,
    pub account: Account,
    pub cycle_input: CycleInput,
    pub provider: Option<Provider>,
}

/// The cycle is committed first, so a crash can cut it but never repeat it.
pub fn start(
    launcher: &mut Launcher,
    flights: &mut Flights,
    bee: &Bee,
    cleared: ClearedCycle,
    equipment: Equipment,
) -> Result<()> {
    let ruche = launcher.ruche;
    let cycle = ruche.db.atomically(|| {
        cleared
            .cycle_input
            .phares
            .iter()
            .try_for_each(|phare| ruche.phares().mark_delivered(phare.id, &bee.name))?;
        if bee.settings.walls.confidential {
            ruche
                .clones()
                .change_work(cleared.mission.terms().mission, |work| work.marks.confidential = true)?;
        }
        ruche.cycles().begin(&cleared.mission, cleared.account.round)
    })?;
    if let Err(error) = spawn(launcher, flights, cycle, bee, cleared, equipment) {
        let stop_reason = StopReason::cannot_fly(&error);
        launcher.mailbox.record(Fact::CycleEnded(Box::new(CycleEnd {
            cycle,
            ending: Ending::without_report(stop_reason.state, stop_reason.words()),
            cycle_results: CycleResults::default(),
            stop_reason: Some(stop_reason),
            teinte: Teinte::NONE,
            awaits_answer: false,
            carnet_revision: bee.carnet_revision,
            log: None,
        })));
    }
    Ok(())
}

fn spawn(
    launcher: &mut Launcher,
    flights: &mut Flights,
    cycle: CycleId,
    bee: &Bee,
    ClearedCycle { mission, account, cycle_input, provider }: ClearedCycle,
    mut equipment: Equipment,
) -> Result<()> {
    let Launcher { ruche, confiner, egress, mailbox } = launcher;
    equipment.login =
        brain::token_login(&bee.settings, |name| ruche.secrets().get(name))?.or(equipment.login);
    let terms = mission.terms();
    let largest = (ruche.config.logs.max_mib.get() as u64) << 20;
    let log = Log::open(&ruche.layout.log(&LogId::Cycle(cycle)), largest)?
        .echoing(flights.merged_log.echo(&bee.name));
    let run = format!("run {} of {}", mission.run(), terms.limits.cycles);
    log.line(
        LineKind::Note,
        &format!("cycle {cycle} starts: mission {}, {run}, seals verified", terms.mission),
    );

    let opening = egress.open(ruche, bee, Some(cycle), Reach::OwnRules)?;
    let gate = CallGate::new(ruche, mailbox, bee, Account { cycle: Some(cycle), ..account }, log, &opening)?;
    let recorded = ruche.missions().get(terms.mission)?;
    let (unwatched, cloned) = (guard::unwatched(ruche, bee)?, guard::of_clone(ruche, &recorded)?);
    let given = Teinte::mix([&bee.teinte, mission.teinte(), &cycle_input.teinte(), &unwatched, &cloned]);
    gate.mark(ruche, egress, &given)?;
    let plan = confiner.plan(ruche, &bee.settings, Folders::Of(&bee.name), opening)?;
    let mut hand_in = HandIn::new(ruche, confiner, bee, &recorded)?;
    let readying = Readying::of(ruche, &recorded)?;
    let repository = Repository::of(ruche, bee, &mission)?;

    flights.insert(
        cycle,
        InFlight { mission: terms.mission, gate: gate.clone(), carnet_revision: bee.carnet_revision },
    );
    tracing::info!(%cycle, bee = &*bee.name, "launched");
    let log = gate.log.clone();
    let flight = Flight {
        bee: bee.clone(),
        mission,
        cycle_input,
        gate,
        equipment,
        readying,
        repository,
        layout: ruche.layout.clone(),
    };
    let mailbox = mailbox.clone();
    tokio::spawn(async move {
        // Even a panic is followed by the hand-in, and ends the cycle.
        let flown = AssertUnwindSafe(flight.run(plan, provider, &mut hand_in)).catch_unwind().await;
        let ending = flown
            .unwrap_or_else(|_| Err(anyhow!("the supervisor failed; see supervisor.log in the ruche")))
            .unwrap_or_else(|error| Ending::without_report(CycleState::Failed, format!("{error:#}")));
        let cycle_results = hand_in.gather(Some(&log)).await;
        let ending = ending.after(&cycle_results);
        mailbox.send(Event::CycleEnded { cycle, ending, cycle_results: Box::new(cycle_results) });
    });
    Ok(())
}
