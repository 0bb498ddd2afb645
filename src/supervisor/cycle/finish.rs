//! Records a cycle's end: its report in the Vif, its results, its mission's state and its bee's vitals.

use anyhow::Result;
use jiff::SignedDuration;

use super::rounds::{self, CycleOutcome};
use super::team_rounds;
use crate::base::name::Name;
use crate::base::text;
use crate::model::alert_subject::AlertSubject;
use crate::model::author::Author;
use crate::model::ids::CycleId;
use crate::model::sceau;
use crate::model::vitals::Outcome;
use crate::protocol::{Bee, Cycle, CycleState, LineKind, MissionState, Role};
use crate::ruche::{Chain, Ending, Revoked, Ruche, Session, Trust, cannot_write_yet, is_host_failure};
use crate::supervisor::egress::Egress;
use crate::supervisor::events::{CycleEnd, NewAlert};
use crate::supervisor::stop_reason::StopReason;
use crate::supervisor::{guard, rests};

/// Rounds that are this far apart cannot burn a night, so finding nothing to do is no Vertige.
const LEISURELY: SignedDuration = SignedDuration::from_mins(55);

/// Commits all of it or none. Gives the cycle's bee.
pub fn finish(ruche: &Ruche, egress: &Egress, end: &CycleEnd) -> Result<Name> {
    let cycle = ruche.cycles().get(end.cycle)?;
    let outcome = CycleOutcome {
        ending: &end.ending,
        stop_reason: end.stop_reason.as_ref(),
        awaits_answer: end.awaits_answer,
        hand_in_failure: end.cycle_results.failure.as_deref(),
        // Nothing is gathered before the survey, which is the last thing before the brain.
        has_begun: end.cycle_results.export.is_some(),
    };
    ruche.db.atomically(|| {
        ruche.cycles().set_teinte(cycle.id, &end.teinte)?;
        guard::mark(ruche, egress, &cycle.bee, &end.teinte)?;
        ruche.results().record(cycle.mission, &end.cycle_results)?;
        rounds::end_cycle(ruche, &cycle, outcome)?;
        update_vitals(ruche, &cycle, end)?;
        // The report stays with the cycle even if the Vif cannot take it.
        match remember(ruche, &cycle, end) {
            Err(error) if !cannot_write_yet(&error) => {
                pause_for_memory(ruche, &ruche.bees().get(&cycle.bee)?, &error)
            }
            remembered => remembered,
        }
    })?;
    ruche.results().tidy(cycle.mission, &end.cycle_results);
    Ok(cycle.bee)
}

/// The line that closes a cycle's log.
pub fn last_line(ruche: &Ruche, cycle: CycleId, ending: &Ending) -> (LineKind, String) {
    let mut line = format!("cycle {cycle} {}", ending.state);
    line.extend(ending.reason.iter().map(|reason| format!(": {reason}")));
    let spent = ruche.cycles().get(cycle).map(|cycle| cycle.spending).unwrap_or_default();
    if spent.tokens() > 0 || spent.cost_usd.is_some() {
        let [input, output] = [spent.input_tokens, spent.output_tokens].map(text::grouped);
        line += &format!(" · {input} tokens in, {output} out · cost {}", spent.cost());
    }
    (if ending.state == CycleState::Failed { LineKind::Error } else { LineKind::Note }, line)
}

/// Offers the last good revision of whichever is damaged. A memory that only cannot be read now is not damaged.
pub fn pause_for_memory(ruche: &Ruche, bee: &Bee, error: &anyhow::Error) -> Result<()> {
    let chain =
        if ruche.horizons().memory(bee, Trust::Held).is_err() { Chain::Horizon } else { Chain::Carnet };
    let good = match ruche.chains().last_good(chain, bee) {
        Ok((good, _)) => good,
        Err(fault) => return rests::sleep_until_repaired(ruche, &bee.name, &fault),
    };
    let loss = if good == 0 { ", which is empty" } else { "" };
    let remedy =
        format!("`opencomb horizon restore {}` takes its {chain} back to revision {good}{loss}", bee.name);
    pause_for_damage(ruche, &bee.name, error, &remedy)
}

pub fn pause_for_damage(ruche: &Ruche, bee: &Name, error: &anyhow::Error, remedy: &str) -> Result<()> {
    if is_host_failure(error) {
        return rests::sleep_until_repaired(ruche, bee, error);
    }
    let first = match error.is::<Revoked>() {
        true => "Read it, and `opencomb key vouch` for it if it is sound. Or else",
        false => "Find out what changed the ruche. Then",
    };
    let next_step = format!("{first} {remedy}, and `opencomb bee resume {bee}`.");
    let alert = NewAlert::critical(AlertSubject::Bee(bee.clone()), format!("Paused: {error:#}"), next_step);
    ruche
        .db
        .atomically(|| ruche.bees().set_paused(bee, Some(Role::Operatrice)).and_then(|()| alert.raise(ruche)))
}

fn remember(ruche: &Ruche, cycle: &Cycle, CycleEnd { ending, teinte, .. }: &CycleEnd) -> Result<()> {
    // A night's outage would push real reports out of the Vif.
    if ending.state == CycleState::Deferred && ending.report.is_empty() {
        return Ok(());
    }
    let outcome = ending.reason.as_ref().map(|reason| format!("({}: {reason})", ending.state));
    let parts: Vec<&str> =
        [&*ending.report].into_iter().chain(outcome.as_deref()).filter(|part| !part.is_empty()).collect();
    let report = if parts.is_empty() { "(done, with no report)".to_owned() } else { parts.join("\n") };
    let bee = ruche.bees().get(&cycle.bee)?;
    let source = format!("cycle {}", cycle.id);
    let number = ruche.horizons().remember(&bee, source, report, teinte.clone(), &Author::bee(&bee.name))?;
    // A session has seen its own report, unless something was fed in between.
    match ruche.bees().session(&bee.name)?.filter(|session| session.seen + 1 == number) {
        Some(session) => ruche.bees().save_session(&bee.name, &Session { seen: number, ..session }),
        None => Ok(()),
    }
}

fn update_vitals(ruche: &Ruche, cycle: &Cycle, end: &CycleEnd) -> Result<()> {
    let now = ruche.db.now();
    let mission = ruche.missions().get(cycle.mission)?;
    let schedule = mission.round_of.map(|id| ruche.missions().get(id)).transpose()?;
    let at_leisure = match schedule.and_then(|schedule| schedule.due).or(mission.due) {
        Some(due) => due > now + LEISURELY,
        None => mission.state == MissionState::Done || mission.stage.is_some(),
    } || team_rounds::has_planned(ruche, cycle)?;
    let outcome = match (end.ending.state, end.stop_reason.clone()) {
        (CycleState::Stopped | CycleState::Interrupted, _) => return Ok(()),
        (_, Some(StopReason { blameless: true, .. })) => return Ok(()),
        (_, Some(StopReason { trouble: Some(trouble), reason, .. })) => Outcome::Stopped(trouble, reason),
        (CycleState::Done, _) if at_leisure || mission.limits.may_idle => Outcome::Finished,
        (CycleState::Done, _) => Outcome::Worked {
            changes: digest_of_changes(ruche, &ruche.bees().get(&cycle.bee)?, end),
            report: sceau::sha256(&end.ending.report),
        },
        _ => Outcome::Failed,
    };
    let thresholds = ruche.config.thresholds();
    let rest =
        rests::change_condition(ruche, &cycle.bee, |condition| condition.after(outcome, thresholds, now))?;
    if let (Some(rest), Some(log)) = (rest, &end.log) {
        log.line(LineKind::Note, &format!("{} is {}", cycle.bee, rest.words(now)));
    }
    Ok(())
}

/// Of its workspace and its carnet, if either has changed.
fn digest_of_changes(ruche: &Ruche, bee: &Bee, end: &CycleEnd) -> Option<String> {
    let written = bee.carnet_revision != end.carnet_revision;
    let carnet = ruche.horizons().carnet(bee, Trust::Listed).ok().flatten().filter(|_| written);
    let changes: Vec<_> =
        end.cycle_results.digest.iter().cloned().chain(carnet.map(|carnet| carnet.text)).collect();
    (!changes.is_empty()).then(|| sceau::sha256(changes.concat()))
}
