//! What becomes of a mission when one of its stages ends.

use anyhow::Result;

use super::step_outcome;
use crate::base::text;
use crate::model::alert_subject::AlertSubject;
use crate::model::author::Author;
use crate::model::project::Feedback;
use crate::protocol::{CheckResult, CheckState, Delivery, Mission, MissionState, Stage};
use crate::ruche::{Fetched, Ruche};
use crate::supervisor::events::{NewAlert, StageEnd, StageOutcome};
use crate::supervisor::{cycle, guard, proposals};

/// Commits all of it or none.
pub fn record_outcome(ruche: &Ruche, StageEnd { mission: id, stage, outcome }: &StageEnd) -> Result<()> {
    let (mission, deliveries) = (ruche.missions().get(*id)?, ruche.deliveries());
    // A stop has ended the mission already, and any check that it waits for now is a later one.
    if mission.stage != Some(*stage) || *stage == Stage::Checking && matches!(outcome, StageOutcome::Stopped)
    {
        return Ok(());
    }
    if let Some(goal) = mission.goal().filter(|_| *stage == Stage::Merging) {
        return step_outcome::record_merge(ruche, &mission, goal, outcome);
    }
    let journal = |kind, what: &str| {
        ruche.journal().record(
            &Author::RUCHE,
            kind,
            &format!("{what}, for {}", proposals::describe(&mission)),
        )
    };
    let kind = if *stage == Stage::Merging { "merge" } else { "pull_request" };
    ruche.db.atomically(|| {
        deliveries.leave_stage(*id)?;
        match outcome {
            StageOutcome::Checked(check, feedback) => after_check(ruche, &mission, check, feedback),
            StageOutcome::Cleaned(is_removed) => ruche.clones().record_cleaning(*id, *is_removed),
            StageOutcome::Merged(tip, check) => {
                let had_passed = mission.check.as_ref().is_some_and(|own| own.state == CheckState::Passed);
                check
                    .iter()
                    .filter(|_| !had_passed)
                    .try_for_each(|check| deliveries.set_check(*id, check))?;
                deliveries.set_delivery(*id, Delivery::Merged)?;
                ruche.clones().change_work(*id, |work| (work.must_catch_up, work.feedback) = (true, None))?;
                let Some(terms) = &mission.cargo.project else { return Ok(()) };
                ruche.projects().record_fetch(
                    terms.id,
                    &Fetched { tip: tip.clone(), lacks: ruche.projects().get(terms.id)?.lacks },
                )?;
                journal(kind, &format!("merged into {} of {}, now at {tip}", terms.branch, terms.name))
            }
            StageOutcome::PullRequested(pull) => {
                deliveries.set_pull_request(*id, pull)?;
                deliveries.set_delivery(*id, Delivery::PullRequest)?;
                journal(kind, &format!("pushed to {}", pull.url))
            }
            StageOutcome::Refused(obstacle, feedback) => {
                deliveries.set_obstacle(*id, obstacle)?;
                if feedback.is_some() {
                    ruche.clones().change_work(*id, |work| {
                        (work.must_catch_up, work.feedback) = (true, feedback.clone())
                    })?;
                }
                journal(kind, &format!("refused ({})", text::shorten(obstacle, 500)))
            }
            StageOutcome::Stopped | StageOutcome::MergedIntoGoal(_) => {
                deliveries.set_obstacle(*id, "it was stopped")
            }
        }
    })
}

fn after_check(
    ruche: &Ruche,
    mission: &Mission,
    check: &CheckResult,
    feedback: &Option<Feedback>,
) -> Result<()> {
    let (id, reason) = (mission.id, check.reason.as_deref().unwrap_or_default());
    let mut work = ruche.clones().started_work(id)?;
    ruche.deliveries().set_check(id, check)?;
    work.feedback.clone_from(feedback);
    let may_mend = !std::mem::take(&mut work.is_rechecking) && work.mends < mission.limits.mends();
    work.is_mending = check.state == CheckState::Failed && may_mend;
    work.mends += u32::from(work.is_mending);
    ruche.clones().save_work(id, &work)?;
    match check.state {
        CheckState::Failed if work.is_mending => ruche.missions().give_back_run(id).map(drop),
        CheckState::Failed => {
            let mends = if work.mends == 0 {
                String::new()
            } else {
                format!(", after {}", text::count(work.mends, "mend"))
            };
            cycle::fail_round(ruche, mission, &format!("its check is red{mends}: {reason}"))
        }
        CheckState::Error if mission.step.is_some() && !has_check(ruche, mission)? => {
            cycle::conclude(ruche, &ruche.missions().get(id)?)
        }
        CheckState::Passed if mission.step.is_some() => ruche.deliveries().enter(id, Stage::Merging),
        // Nobody decides on a step, so one that is not known to be good never merges.
        CheckState::Error if mission.step.is_some() => {
            cycle::fail_round(ruche, mission, &format!("its check could not run: {reason}"))
        }
        CheckState::Passed => ruche.missions().close_round(id, MissionState::Done, None, None),
        CheckState::Error => {
            ruche.missions().close_round(id, MissionState::Done, None, None)?;
            let message = format!("Its check could not run: {reason}");
            let message =
                guard::redact_if_confidential(ruche, &mission.bee, &message, "Its check could not run.");
            let next_step = format!(
                "Read `opencomb mission logs {id}`. Mend the cause, then `opencomb mission check {id}`."
            );
            NewAlert::warning(AlertSubject::Mission(id), message, next_step).raise(ruche)
        }
    }
}

/// It may have been taken away since the mission asked for it.
fn has_check(ruche: &Ruche, mission: &Mission) -> Result<bool> {
    let project = ruche.projects().of_mission(mission)?;
    Ok(project.is_some_and(|project| project.settings.check.is_some()))
}
