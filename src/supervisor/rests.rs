//! A bee's vitals between cycles: its rests, its sleep, and what it is told of them.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::events::NewAlert;
use super::stop_reason::StopReason;
use crate::base::name::Name;
use crate::base::text;
use crate::model::alert_subject::AlertSubject;
use crate::model::vitals::{self, Amount, BudgetUse, Condition, Level, Rest, Trouble, Vital};
use crate::protocol::Alert;
use crate::ruche::Ruche;

const HOUR: SignedDuration = SignedDuration::from_hours(1);

/// Gives the rest that the bee must now take. Sleep raises an alert, and so does a long wait for its provider.
pub fn change_condition(
    ruche: &Ruche,
    bee: &Name,
    change: impl FnOnce(&mut Condition),
) -> Result<Option<Rest>> {
    let mut condition = ruche.bees().condition(bee)?;
    let had_waited_long = condition.has_waited_long(ruche.config.thresholds(), ruche.db.now());
    change(&mut condition);
    let rest = condition.rest(ruche.db.now()).cloned();
    ruche.db.atomically(|| {
        ruche.bees().set_condition(bee, &condition)?;
        if let Some(rest) = &rest
            && condition.has_waited_long(ruche.config.thresholds(), ruche.db.now())
            && !had_waited_long
        {
            let (message, next_step) = match rest.reason.starts_with("the cluster") {
                true => (
                    format!("Waiting for its cluster: {}", rest.reason),
                    "Its missions wait, and it keeps trying by itself. If this lasts, check the cluster's quota, \
                     nodes and API server.",
                ),
                false => (
                    format!("Waiting for its provider: {}", rest.reason),
                    "Its missions wait, and it keeps trying by itself. If this lasts, check the provider's \
                     status, the bee's base URL and this host's network.",
                ),
            };
            return NewAlert::warning(AlertSubject::Bee(bee.clone()), message, next_step).raise(ruche);
        }
        let Some(Rest { vital, reason, until }) = &rest else { return resolve_alerts(ruche, bee) };
        if until.is_some() {
            return Ok(());
        }
        let remedy = match vital {
            Vital::Nectar => "Raise the budget (see `opencomb nectar show`) or wait for tomorrow",
            Vital::Fievre if condition.has_host_fault() => "Its missions wait. Repair that",
            Vital::Fievre => "Read its last log, and repair its program, key or provider",
            Vital::Fatigue | Vital::Vertige => {
                "Read its last logs, and change its mission or send it a Phare"
            }
        };
        let next_step = format!("{remedy}. Then `opencomb bee resume {bee}`.");
        NewAlert::warning(AlertSubject::Bee(bee.clone()), format!("Asleep with {vital}: {reason}"), next_step)
            .raise(ruche)
    })?;
    Ok(rest)
}

/// For a bee that neither rests nor sleeps any more.
pub fn resolve_alerts(ruche: &Ruche, bee: &Name) -> Result<()> {
    let is_of_a_rest = |alert: &Alert| {
        ["Asleep with", "Waiting for its "].iter().any(|start| alert.message.starts_with(start))
    };
    ruche.alerts().resolve(&AlertSubject::Bee(bee.clone()), is_of_a_rest, "It is awake again.").map(drop)
}

pub fn record_trouble(ruche: &Ruche, bee: &Name, trouble: Trouble, reason: String) -> Result<()> {
    let thresholds = ruche.config.thresholds();
    change_condition(ruche, bee, |condition| {
        condition.record_trouble(trouble, reason, thresholds, ruche.db.now())
    })
    .map(drop)
}

/// For a fault of the host, which says nothing against the bee's missions: they wait for it.
pub fn sleep_until_repaired(ruche: &Ruche, bee: &Name, fault: &anyhow::Error) -> Result<()> {
    record_trouble(ruche, bee, Trouble::Host, StopReason::cannot_fly(fault).reason)
}

/// Makes a bee that has flown too often wait, and says whether it must.
pub fn pace(ruche: &Ruche, bee: &Name) -> Result<bool> {
    let most = ruche.config.fatigue.cycles_per_hour.get();
    let Some(until) = hour_ends(ruche, bee, most)? else { return Ok(false) };
    let flown = text::count(most as u64, "cycle");
    let reason = format!("it has flown {flown} in an hour, which is all of fatigue.cycles_per_hour");
    change_condition(ruche, bee, |condition| condition.pace(reason, until)).map(|_| true)
}

/// What a cycle's instructions say of its vitals.
pub fn in_words(ruche: &Ruche, bee: &Name, budget_uses: &[BudgetUse]) -> Result<Vec<String>> {
    let fatigue = &ruche.config.fatigue;
    let mut words = vec![format!(
        "You are stopped if you give no sign of life for {}. A command that works is one, even if it prints nothing.",
        text::duration(fatigue.silent_seconds.get() as i64)
    )];
    words.extend(budget_uses.first().map(|BudgetUse { scope, limit, .. }| {
        format!(
            "Your Nectar is {scope}: {} or {}.",
            text::count(limit.tokens, "token"),
            text::dollars(Some(limit.usd))
        )
    }));
    if let Level::Low(low) = vitals::level(budget_uses, Amount::default()) {
        words.push(low);
    }
    let most = fatigue.cycles_per_hour.get();
    if hour_ends(ruche, bee, most - most / 5)?.is_some() {
        words.push(format!(
            "Fatigue: you are close to {most} cycles in an hour, and must then rest. Do more in each."
        ));
    }
    words.extend(ruche.bees().condition(bee)?.words());
    Ok(words)
}

/// When the bee will have flown fewer than `cycles` in the last hour, if it has flown that many.
fn hour_ends(ruche: &Ruche, bee: &Name, cycles: usize) -> Result<Option<Timestamp>> {
    let start = ruche.cycles().start_of_recent(bee, cycles)?;
    // One that began in the future did so while the clock was wrong.
    Ok(start
        .filter(|start| *start <= ruche.db.now())
        .map(|start| start + HOUR)
        .filter(|end| *end > ruche.db.now()))
}
