//! Checks a mission's seals and its bee's vitals before each cycle.

use anyhow::Result;

use crate::brain;
use crate::model::mission::Cleared;
use crate::model::vitals::{self, Amount, Level};
use crate::propolis::proxy::Provider;
use crate::protocol::{Bee, Mission, MissionState};
use crate::ruche::{Ruche, Trust, cannot_write_yet, is_host_failure};
use crate::supervisor::cycle::{self, ClearedCycle, CycleInput};
use crate::supervisor::egress::secrets;
use crate::supervisor::events::NewAlert;
use crate::supervisor::stop_reason::StopReason;
use crate::supervisor::{budgets, guard, proposals, rests};

/// Nothing, if it may not start: then the mission has failed, or its bee rests, sleeps or is paused.
pub fn admit(ruche: &Ruche, bee: &Bee, mission: &Mission) -> Result<Option<ClearedCycle>> {
    let provider = ruche
        .signers()
        .check_coffre()
        .and_then(|()| secrets::all_grants(ruche, bee).map(drop))
        .and_then(|()| brain::provider(&bee.settings, |name| ruche.secrets().get(name)));
    let provider = match provider {
        Ok(provider) => provider,
        Err(fault) => return not_admitted(rests::sleep_until_repaired(ruche, &bee.name, &fault)),
    };
    match check(ruche, bee, mission, provider) {
        Err(fault) if is_host_failure(&fault) && !cannot_write_yet(&fault) => {
            not_admitted(rests::sleep_until_repaired(ruche, &bee.name, &fault))
        }
        outcome => outcome,
    }
}

fn check(
    ruche: &Ruche,
    bee: &Bee,
    mission: &Mission,
    provider: Option<Provider>,
) -> Result<Option<ClearedCycle>> {
    let verified = match unless_host_failed(ruche.approvals().verify_launch(mission).and_then(|verified| {
        mission
            .cargo
            .project
            .iter()
            .try_for_each(|terms| ruche.projects().verified(terms.id).map(drop))
            .map(|()| verified)
    }))? {
        Ok(verified) => verified,
        Err(error) => {
            let reason = format!("{error:#}");
            return not_admitted(fail(
                ruche,
                mission,
                &reason,
                &proposals::broken_seal_alert(mission.id, &reason),
            ));
        }
    };
    let cleared = match Cleared::clear(verified, bee.settings.walls.confidential) {
        Ok(cleared) => cleared,
        Err(objection) => {
            return not_admitted(fail(
                ruche,
                mission,
                &objection.to_string(),
                &guard::blocked_alert(mission, &objection),
            ));
        }
    };
    if ruche.clones().work(mission.id)?.is_some_and(|work| work.marks.confidential)
        && !bee.settings.walls.confidential
    {
        let reason = format!("its work is confidential, and {} is not", bee.name);
        return not_admitted(cycle::fail_round(ruche, mission, &reason));
    }
    let account = budgets::account(ruche, &bee.name, Some(mission));
    if let Level::Empty(scope, reason) =
        vitals::level(&budgets::budget_uses(ruche, &account)?, Amount::default())
    {
        let stop = StopReason::no_nectar(scope, reason);
        return not_admitted(match stop.trouble {
            Some(trouble) => rests::record_trouble(ruche, &bee.name, trouble, stop.reason),
            None => cycle::fail_round(ruche, mission, &stop.reason),
        });
    }
    if rests::pace(ruche, &bee.name)? {
        return Ok(None);
    }
    if let Err(error) = unless_host_failed(ruche.releases().pin(mission))? {
        return not_admitted(cycle::fail_round(ruche, mission, &format!("{error:#}")));
    }
    let cycle_input =
        match unless_host_failed(CycleInput::of(ruche, bee, Some((mission, &cleared)), Trust::Held))? {
            Ok(cycle_input) => cycle_input,
            Err(error) => return not_admitted(cycle::pause_for_memory(ruche, bee, &error)),
        };
    if let Err(error) = unless_host_failed(ruche.phares().verify(&cycle_input.phares))? {
        return not_admitted(cycle::pause_for_damage(ruche, &bee.name, &error, "`opencomb phare remove ID`"));
    }
    Ok(Some(ClearedCycle { mission: cleared, account, cycle_input, provider }))
}

/// A schedule on a project flies no cycle itself: each of its rounds is a mission.
pub fn open_round(ruche: &Ruche, schedule: &Mission) -> Result<()> {
    let Err(error) = unless_host_failed(ruche.approvals().open_round(schedule))? else { return Ok(()) };
    let reason = format!("{error:#}");
    fail(ruche, schedule, &reason, &proposals::broken_seal_alert(schedule.id, &reason))
}

/// Gives two errors. The outer is a failure of the host, which says nothing against a seal. The inner is real damage.
fn unless_host_failed<T>(outcome: Result<T>) -> Result<Result<T>> {
    match outcome {
        Err(error) if is_host_failure(&error) => Err(error),
        outcome => Ok(outcome),
    }
}

fn not_admitted(recorded: Result<()>) -> Result<Option<ClearedCycle>> {
    recorded.map(|()| None)
}

/// Fails the whole mission, and not only this round of its schedule.
fn fail(ruche: &Ruche, mission: &Mission, reason: &str, alert: &NewAlert) -> Result<()> {
    ruche.db.atomically(|| {
        ruche.missions().set_state(mission.id, MissionState::Failed, Some(reason))?;
        alert.raise(ruche)
    })
}
