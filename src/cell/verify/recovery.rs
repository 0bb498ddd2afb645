//! Question 5: after a restart, a reboot or a fast user switch, does the Gateway come back with its own state?
//! It never claims an event that it has not seen a mark in the Gateway's state outlive.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::answer::{Answer, failed, not_ready};
use super::probe::Probe;
use super::prober::Prober;
use crate::cell::system::service::{Service, processes_of};
use crate::cell::system::{OS, Os};
use crate::cell::{Progress, lifecycle};
use crate::host::{ServiceManager, evidence};

const EXTENSION: &str = "recovery.json";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
enum Disruption {
    #[strum(to_string = "a restart")]
    Restart,
    #[strum(to_string = "a reboot")]
    Reboot,
    #[strum(to_string = "a fast user switch")]
    UserSwitch,
}

/// The Gateway as it was last seen.
#[derive(Clone, Serialize, Deserialize)]
struct Observation {
    /// A random id that only this Gateway's state holds.
    witness: String,
    boot: String,
    pid: i32,
    /// Who had the Mac's screen.
    screen_uid: Option<u32>,
}

#[derive(Default, Serialize, Deserialize)]
struct History {
    format: u32,
    uid: u32,
    last: Option<Observation>,
    observed: BTreeMap<Disruption, Timestamp>,
}

pub fn check(prober: &mut Prober, may_restart: bool, progress: Progress) -> Answer {
    let (host, record) = (prober.host, prober.record);
    let (name, keeper) = (&record.name, Service::from(record));
    prober.require_gateway()?;
    let stored = evidence::load(host, record, EXTENSION).ok().flatten();
    let stored = stored.and_then(|document| serde_json::from_str::<History>(&document).ok());
    let fresh = History { format: evidence::FORMAT, uid: record.uid, ..History::default() };
    let mut history =
        stored.filter(|stored| (stored.format, stored.uid) == (fresh.format, fresh.uid)).unwrap_or(fresh);
    compare_with_last(prober, &mut history)?;
    if history.observed.is_empty() && may_restart {
        progress(&format!("{name}: restarting its Gateway once; a turn in flight finishes first."));
        lifecycle::restart_for_probe(host, name)?;
        if let Err(error) = lifecycle::wait_until_up(host, record) {
            return failed(
                format!("it did not come back from a restart: {error:#}"),
                "mend that, and verify again",
            );
        }
        compare_with_last(prober, &mut history)?;
    }

    if !history.observed.keys().any(|disruption| *disruption != Disruption::UserSwitch) {
        return not_ready(
            "no restart has been observed yet",
            format!("run `sudo opencomb cell verify {name}`"),
        );
    }
    let at_boot = match host.services {
        ServiceManager::None => "With no service manager, it starts at `opencomb cell boot`.".to_owned(),
        manager if !keeper.starts_at_boot(manager) => {
            return not_ready("its service is not set to start at boot", "run `sudo opencomb setup`");
        }
        ServiceManager::Launchd if record.gui => format!("After a reboot, {name} must log in at the screen."),
        manager => format!("At boot, {manager} starts it."),
    };
    let verdicts = [Disruption::Restart, Disruption::Reboot, Disruption::UserSwitch].map(|disruption| {
        match history.observed.get(&disruption) {
            Some(at) => format!("{disruption}: observed {}", at.strftime("%Y-%m-%d")),
            None if disruption == Disruption::UserSwitch && OS == Os::Linux => {
                format!("{disruption}: absent on this host")
            }
            None => format!("{disruption}: not observed"),
        }
    });
    Ok(format!("it came back with its own state; {}. {at_boot}", verdicts.join("; ")))
}

/// Compares the Gateway with the last observation, and records this one.
fn compare_with_last(prober: &mut Prober, history: &mut History) -> Answer<()> {
    let record = prober.record;
    let witness: Option<String> =
        prober.ask(record.into(), &Probe::Witness { create: history.last.is_none() })?;
    let now = Observation {
        witness: witness.unwrap_or_default(),
        boot: evidence::boot_id()?,
        pid: gateway_pid(record.uid)?,
        screen_uid: std::fs::metadata("/dev/console")
            .ok()
            .filter(|_| OS == Os::MacOs)
            .map(|console| console.uid()),
    };
    let is_lost = history.last.as_ref().is_some_and(|last| last.witness != now.witness);
    if is_lost {
        // The loss is reported once; the next verification starts a new history.
        (history.last, history.observed) = (None, BTreeMap::new());
    } else if now.witness.is_empty() {
        return not_ready("its Gateway did not keep the mark that it was given", "verify again");
    } else if let Some(last) = history.last.replace(now.clone()) {
        history
            .observed
            .extend(disruptions(&last, &now).into_iter().map(|disruption| (disruption, Timestamp::now())));
    }
    let document = serde_json::to_string_pretty(history).map_err(anyhow::Error::from)?;
    evidence::store(record, EXTENSION, &document, prober.signer)?;
    if is_lost {
        let state = record.home.join(".openclaw");
        let next_step =
            format!("restore {} from a backup, or verify again to accept its new state", state.display());
        return failed("its Gateway no longer has the state that it had at the last verification", next_step);
    }
    Ok(())
}

fn disruptions(last: &Observation, now: &Observation) -> Vec<Disruption> {
    if last.boot != now.boot {
        return vec![Disruption::Reboot];
    }
    // Root has the screen while the login window shows.
    let switched = matches!((last.screen_uid, now.screen_uid), (Some(before @ 1..), Some(after @ 1..)) if before != after);
    [(last.pid != now.pid, Disruption::Restart), (switched, Disruption::UserSwitch)]
        .into_iter()
        .filter_map(|(happened, disruption)| happened.then_some(disruption))
        .collect()
}

/// OpenClaw gives its Gateway this title. The oldest is the real one, if a throwaway lingers.
fn gateway_pid(uid: u32) -> Result<i32> {
    let gateways = processes_of(uid, |words| words.first().is_some_and(|title| title == "openclaw-gateway"));
    Ok(gateways.first().context("its Gateway's process is not found")?.as_raw())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_that_was_seen_is_claimed() {
        let last = Observation { witness: "w".into(), boot: "1".into(), pid: 7, screen_uid: Some(501) };
        let claimed =
            |now| disruptions(&last, &now).iter().map(Disruption::to_string).collect::<Vec<_>>().join(", ");
        assert_eq!(claimed(last.clone()), "");
        assert_eq!(claimed(Observation { pid: 8, ..last.clone() }), "a restart");
        assert_eq!(
            claimed(Observation { boot: "2".into(), screen_uid: Some(502), ..last.clone() }),
            "a reboot"
        );
        assert_eq!(claimed(Observation { screen_uid: Some(502), ..last.clone() }), "a fast user switch");
        assert_eq!(claimed(Observation { screen_uid: Some(0), ..last.clone() }), "");
    }
}
