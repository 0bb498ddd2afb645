//! What becomes of a mission when one of its cycles ends.

use anyhow::Result;
use jiff::tz::TimeZone;

use super::team_rounds;
use crate::model::alert_subject::AlertSubject;
use crate::protocol::{Cycle, CycleState, Mission, MissionState, Stage};
use crate::ruche::{Ending, Ruche};
use crate::supervisor::events::NewAlert;
use crate::supervisor::guard;
use crate::supervisor::stop_reason::StopReason;

/// How a cycle ended, as far as its mission is concerned.
pub struct CycleOutcome<'a> {
    pub ending: &'a Ending,
    pub stop_reason: Option<&'a StopReason>,
    pub awaits_answer: bool,
    /// Why its work could not be handed in.
    pub hand_in_failure: Option<&'a str>,
    /// Its brain may have started.
    pub has_begun: bool,
}

/// Records the cycle's end, and ends its mission's round unless another cycle should follow.
pub fn end_cycle(
    ruche: &Ruche,
    cycle: &Cycle,
    CycleOutcome { ending, stop_reason, awaits_answer, hand_in_failure, has_begun }: CycleOutcome,
) -> Result<()> {
    let id = cycle.id;
    tracing::info!(cycle = %id, state = %ending.state, "ended");
    ruche.cycles().end(id, ending)?;
    let mut mission = ruche.missions().get(cycle.mission)?;
    let has_runs_left = |mission: &Mission| mission.limits.next_run(mission.tally()).is_some();
    if awaits_answer && ending.state == CycleState::Done && !ending.finished && !has_runs_left(&mission) {
        mission = ruche.missions().give_back_run(mission.id)?;
    }
    let more = has_runs_left(&mission) && !stop_reason.is_some_and(|reason| reason.last);
    let mut has_mended = false;
    if ending.state == CycleState::Done && (ending.finished || !awaits_answer) {
        ruche.clones().change_work(mission.id, |work| {
            has_mended = std::mem::take(&mut work.is_mending) | std::mem::take(&mut work.is_sent_back);
            (work.feedback, work.must_catch_up, work.is_rechecking) = (None, false, false);
        })?;
    }
    let done = ending.state == CycleState::Done && (ending.finished || has_mended || !more);
    let is_in_team = mission.is_goal() || mission.step.is_some();
    let has_sequel = is_in_team || mission.limits.schedule.is_some() || needs_check(ruche, &mission)?;
    // A stop that came just as the cycle ended well still stops what was to follow. A running cycle has a reason
    // only once somebody has stopped it.
    let stop = stop_reason.filter(|reason| reason.state == CycleState::Stopped).map(|stop| &stop.reason);
    let reason = ending.reason.as_deref().unwrap_or_default();
    let stop = stop.or(cycle.reason.as_ref());
    if let Some(failure) = hand_in_failure {
        // Whoever stopped a schedule still gets no further round.
        mission.limits.schedule.take_if(|_| stop.is_some());
        return fail_round(ruche, &mission, &format!("cycle {id} failed: {failure}"));
    }
    match (ending.state, stop) {
        (_, Some(stop)) if !done || has_sequel => {
            ruche.missions().close_round(mission.id, MissionState::Stopped, Some(stop), None)
        }
        _ if team_rounds::goes_on(ruche, &mission, cycle, ending.state, has_begun)? => Ok(()),
        _ if done => conclude(ruche, &mission),
        (CycleState::Interrupted, _) => {
            fail_round(ruche, &mission, &format!("cycle {id} was interrupted: {reason}"))
        }
        _ if more => Ok(()),
        _ => fail_round(ruche, &mission, &format!("cycle {id} failed: {reason}")),
    }
}

/// For a mission whose cycles are over, and have ended well.
pub fn conclude(ruche: &Ruche, mission: &Mission) -> Result<()> {
    if let Some(reason) = team_rounds::missing_work(ruche, mission)? {
        return fail_round(ruche, mission, &reason);
    }
    if needs_check(ruche, mission)? {
        return ruche.deliveries().enter(mission.id, Stage::Checking);
    }
    // Its project may have had a check earlier.
    mission.check.iter().try_for_each(|_| ruche.deliveries().forget_check(mission.id))?;
    match mission.step.is_some() && ruche.results().branches(mission.id)?.branch.is_some() {
        true => ruche.deliveries().enter(mission.id, Stage::Merging),
        false => end_round(ruche, mission, MissionState::Done, None),
    }
}

/// A step, or a round of a schedule, that changed nothing needs none.
fn needs_check(ruche: &Ruche, mission: &Mission) -> Result<bool> {
    let Some(terms) = &mission.cargo.project else { return Ok(false) };
    Ok(ruche.projects().get(terms.id)?.settings.check.is_some()
        && (mission.round_of.or(mission.goal()).is_none()
            || ruche.results().branches(mission.id)?.branch.is_some()))
}

pub fn fail_round(ruche: &Ruche, mission: &Mission, reason: &str) -> Result<()> {
    let id = mission.id;
    let then = match (&mission.limits.schedule, mission.goal()) {
        (Some(_), _) => format!("Its schedule goes on; `opencomb mission stop {id}` ends it."),
        (_, Some(goal)) => format!("It goes back to its coordinator; see `opencomb mission show {goal}`."),
        _ if mission.is_goal() || ruche.missions().get(id)?.check.is_some() => {
            format!("Its work is kept; `opencomb mission rework {id} TEXT` sends it back.")
        }
        _ => format!("`opencomb mission retry {id}` proposes it again."),
    };
    let message = guard::redact_if_confidential(ruche, &mission.bee, reason, "It failed.");
    let alert = NewAlert::warning(
        AlertSubject::Mission(id),
        message,
        format!("Read `opencomb mission logs {id}`. {then}"),
    );
    ruche.db.atomically(|| {
        end_round(ruche, mission, MissionState::Failed, Some(reason)).and_then(|()| alert.raise(ruche))
    })
}

/// A mission with a schedule waits for its next round; any other ends as `state`.
fn end_round(ruche: &Ruche, mission: &Mission, state: MissionState, reason: Option<&str>) -> Result<()> {
    let due = mission.limits.next_round(ruche.db.now(), TimeZone::system()).unwrap_or_default();
    ruche.missions().close_round(
        mission.id,
        if due.is_some() { MissionState::Scheduled } else { state },
        reason,
        due,
    )
}
