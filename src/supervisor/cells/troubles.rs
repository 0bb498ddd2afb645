//! The alerts about Cells: one for each trouble, for as long as it lasts.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use crate::base::name::Name;
use crate::host;
use crate::model::alert_subject::AlertSubject;
use crate::protocol::{Alert, Cell, GatewayReport, GatewayState, Readiness, Severity};
use crate::ruche::Ruche;
use crate::supervisor::events::NewAlert;

/// Long enough for a keeper to come back after an upgrade or a reboot.
const SILENCE: SignedDuration = SignedDuration::from_secs(120);
const NEEDS_LOGIN: &str = "Its Gateway needs a login.";
const LOAD_THE_RULES: &str = "Load the port rules again";

/// An alert without its message, which may change while the trouble lasts.
#[derive(PartialEq, Eq, Hash)]
pub struct Trouble(Severity, AlertSubject, String);

impl Trouble {
    pub fn of(alert: &NewAlert) -> Self {
        Self(alert.severity, alert.subject.clone(), alert.next_step.clone())
    }
}

pub fn resolve_host(ruche: &Ruche) -> Result<()> {
    ruche.alerts().mend(&AlertSubject::Host, |_| true)
}

pub fn resolve_open_ports(ruche: &Ruche, cell: &Name, rules_loaded: Timestamp) -> Result<()> {
    let is_on_ports =
        |alert: &Alert| alert.next_step.starts_with(LOAD_THE_RULES) && alert.raised <= rules_loaded;
    ruche.alerts().mend(&AlertSubject::Cell(cell.clone()), is_on_ports)
}

pub fn has_open_ports(cell: &Cell) -> bool {
    cell.checks.iter().any(|check| check.evidence == host::PORTS_OPEN)
}

/// What has been heard from a keeper.
pub struct KeeperContact<'a> {
    pub report: Option<&'a GatewayReport>,
    /// For how long it has not been connected.
    pub silence: Option<SignedDuration>,
    /// Its employee has never signed in, so nobody depends on it yet.
    pub is_new: bool,
}

pub fn of_host(problems: &[String]) -> Option<NewAlert> {
    (!problems.is_empty())
        .then(|| NewAlert::warning(AlertSubject::Host, problems.join("; "), "Repair the file, as root."))
}

pub fn of_cell(cell: &Cell, keeper: &KeeperContact) -> Vec<NewAlert> {
    let name = &cell.name;
    let subject = AlertSubject::Cell(name.clone());
    let failed = cell.checks.iter().find(|check| check.state == Readiness::Failed).map(|check| {
        let message = format!("Its {} check FAILED: {}", check.name, check.evidence);
        NewAlert::critical(
            subject.clone(),
            message,
            format!("Repair it, then `sudo opencomb cell verify {name}`."),
        )
    });
    let open_ports = has_open_ports(cell).then(|| {
        let next_step = format!("Load the port rules again, with `sudo opencomb cell start {name}`.");
        NewAlert::critical(
            subject.clone(),
            "Its Gateway's port is open to other users.".to_owned(),
            next_step,
        )
    });
    let warning = match keeper.report {
        Some(GatewayReport { state: GatewayState::Stopped | GatewayState::Stopping, .. }) => None,
        _ if keeper.silence > Some(SILENCE) => Some((
            "Its keeper is not running, so its Gateway is down.".to_owned(),
            format!("`sudo opencomb cell start {name}`."),
        )),
        Some(GatewayReport { state: GatewayState::Down, detail, .. }) => Some((
            format!(
                "Its keeper says that the Gateway stays down: {}",
                detail.as_deref().unwrap_or("no reason given")
            ),
            format!("Read its log, then `opencomb cell restart {name}`."),
        )),
        Some(GatewayReport { needs_login: true, .. }) if !keeper.is_new => Some((
            NEEDS_LOGIN.to_owned(),
            format!("The employee signs in from the chat pane, or `sudo opencomb cell login {name}`."),
        )),
        _ => None,
    };
    let severity = if keeper.is_new { Severity::Notice } else { Severity::Warning };
    let warning = warning.map(|(message, next_step)| NewAlert { severity, subject, message, next_step });
    [failed, open_ports, warning].into_iter().flatten().collect()
}

/// A Gateway that has come up or got its login needs nobody any more. A failed check is root's, and stays.
/// Says whether it closed an alert.
pub fn close_mended(
    ruche: &Ruche,
    cell: &Name,
    before: Option<GatewayReport>,
    now: &GatewayReport,
) -> Result<bool> {
    let came_up = before.as_ref().is_none_or(|before| before.state != GatewayState::Up);
    let signed_in = before.is_some_and(|before| before.needs_login && !now.needs_login);
    if now.state != GatewayState::Up || !(came_up || signed_in) {
        return Ok(false);
    }
    let is_mended = |alert: &Alert| {
        alert.severity < Severity::Critical && if alert.message == NEEDS_LOGIN { signed_in } else { came_up }
    };
    ruche.alerts().resolve(
        &AlertSubject::Cell(cell.clone()),
        is_mended,
        "Its keeper says that this is mended.",
    )
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    /// The severity of each trouble of a Cell whose keeper said `state` and `detail`, and then left.
    fn troubles(check: Readiness, state: &str, detail: &str, silence: SignedDuration) -> Vec<Severity> {
        let cell: Cell = from_value(json!({
            "name": "support", "state": check, "full_name": "", "email": "", "uid": 3000, "port": 20_000,
            "gui": false, "enabled": true, "checks": [{"name": "isolation", "state": check, "evidence": ""}],
        }))
        .unwrap();
        let report = json!({
            "state": state, "detail": detail, "needs_login": false, "memory_bytes": 0, "restarts": 0,
            "turns": 0, "failed_turns": 0,
        });
        let keeper = KeeperContact {
            report: Some(&from_value(report).unwrap()),
            silence: Some(silence),
            is_new: false,
        };
        of_cell(&cell, &keeper).into_iter().map(|alert| alert.severity).collect()
    }

    #[test]
    fn a_keeper_that_vanishes_is_a_trouble_and_one_that_was_stopped_is_not() {
        assert_eq!(troubles(Readiness::Ready, "up", "", SILENCE / 2), []);
        assert_eq!(troubles(Readiness::Ready, "up", "", SILENCE * 2), [Severity::Warning]);
        assert_eq!(troubles(Readiness::Ready, "stopped", "", SILENCE * 2), []);
    }

    #[test]
    fn a_failed_check_is_critical_and_a_keepers_own_words_never_are() {
        assert_eq!(troubles(Readiness::Failed, "up", "", SignedDuration::ZERO), [Severity::Critical]);
        assert_eq!(
            troubles(Readiness::Ready, "down", "start FAILED", SignedDuration::ZERO),
            [Severity::Warning]
        );
    }
}
