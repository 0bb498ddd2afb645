//! The alerts about Cells: one for each trouble, for as long as it lasts.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Cells;
use crate::base::name::Name;
use crate::model::alert_subject::AlertSubject;
use crate::protocol::{GatewayReport, GatewayState, Readiness, Severity};
use crate::supervisor::core::Core;

/// Long enough for a keeper to come back after an upgrade or a reboot.
const SILENCE: Duration = Duration::from_secs(120);
/// The least time between two closings of a Cell's alerts. Each new alert pages, so a keeper that flaps could page without end.
const CALM: Duration = Duration::from_secs(3600);
const NEEDS_LOGIN: &str = "Its Gateway needs a login.";

#[derive(PartialEq, Eq, Hash)]
pub struct Trouble {
    severity: Severity,
    subject: String,
    next_step: String,
}

impl Cells {
    /// What needs a person now, with its message.
    fn current_troubles(&self, now: Instant) -> Vec<(Trouble, String)> {
        let mut found = Vec::new();
        let mut add = |severity, subject, message, next_step| {
            found.push((Trouble { severity, subject, next_step }, message));
        };
        if !self.problems.is_empty() {
            let next_step = "Repair the file, as root.".to_owned();
            add(Severity::Warning, "host".to_owned(), self.problems.join("; "), next_step);
        }
        for cell in self.records.iter().filter(|cell| cell.enabled) {
            let (name, Some(keeper)) = (&cell.name, self.keepers.get(&cell.name)) else { continue };
            let subject = format!("cell {name}");
            if let Some(check) = cell.checks.iter().find(|check| check.state == Readiness::Failed) {
                add(
                    Severity::Critical,
                    subject.clone(),
                    format!("Its {} check FAILED: {}", check.name, check.evidence),
                    format!("Repair it, then `sudo opencomb cell verify {name}`."),
                );
            }
            let warn = |message, next_step| add(Severity::Warning, subject, message, next_step);
            match (&keeper.report, keeper.connections) {
                (Some(GatewayReport { state: GatewayState::Stopped | GatewayState::Stopping, .. }), _) => {}
                (_, 0) if now - keeper.heard > SILENCE => {
                    warn(
                        "Its keeper is not running, so its Gateway is down.".to_owned(),
                        format!("`sudo opencomb cell start {name}`."),
                    );
                }
                (Some(report), _) if report.state == GatewayState::Down => {
                    let detail = report.detail.as_deref().unwrap_or("no reason given");
                    warn(
                        format!("Its keeper says that the Gateway stays down: {detail}"),
                        format!("Read its log, then `opencomb cell restart {name}`."),
                    );
                }
                (Some(report), _) if report.needs_login => {
                    warn(
                        NEEDS_LOGIN.to_owned(),
                        format!(
                            "The employee signs in from the chat pane, or `sudo opencomb cell login {name}`."
                        ),
                    );
                }
                _ => {}
            }
        }
        found
    }
}

impl Core {
    pub(super) fn alert_on_cells(&mut self) -> Result<()> {
        let troubles = self.cells.current_troubles(Instant::now());
        for (trouble, message) in
            troubles.iter().filter(|(trouble, _)| !self.cells.troubles.contains(trouble))
        {
            self.ruche.raise_as(trouble.severity, &trouble.subject, message, &trouble.next_step)?;
        }
        self.cells.troubles = troubles.into_iter().map(|(trouble, _)| trouble).collect();
        Ok(())
    }

    /// A Gateway that has come up or got its login needs nobody any more. A failed check is root's, and stays.
    pub(super) fn close_mended(
        &mut self,
        cell: &Name,
        before: Option<GatewayReport>,
        now: &GatewayReport,
    ) -> Result<()> {
        let came_up = before.as_ref().is_none_or(|before| before.state != GatewayState::Up);
        let signed_in = before.is_some_and(|before| before.needs_login && !now.needs_login);
        let is_calm = self.keeper_mut(cell)?.mended.is_none_or(|last| last.elapsed() > CALM);
        if now.state != GatewayState::Up || !(came_up || signed_in) || !is_calm {
            return Ok(());
        }
        for alert in self.ruche.open_alerts()? {
            let mended = if alert.message == NEEDS_LOGIN { signed_in } else { came_up };
            if mended
                && alert.severity == Severity::Warning
                && alert.subject == AlertSubject::Cell(cell.clone())
            {
                self.ruche.acknowledge(alert.id, "ruche", "Its keeper says that this is mended.")?;
                self.keeper_mut(cell)?.mended = Some(Instant::now());
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;
    use crate::protocol::Cell;
    use crate::supervisor::cells::Keeper;

    /// The severity of each trouble of a Cell whose keeper said `state` and `detail`, and then left.
    fn troubles(check: Readiness, state: &str, detail: &str, silence: Duration) -> Vec<Severity> {
        let cell: Cell = from_value(json!({
            "name": "support", "state": check, "full_name": "", "email": "", "uid": 3000, "port": 20_000,
            "gui": false, "enabled": true, "checks": [{"name": "isolation", "state": check, "evidence": ""}],
        }))
        .unwrap();
        let report = json!({
            "state": state, "detail": detail, "needs_login": false, "memory_bytes": 0, "restarts": 0,
            "turns": 0, "failed_turns": 0,
        });
        let keeper = Keeper { report: Some(from_value(report).unwrap()), ..Keeper::absent() };
        let (now, keepers) = (keeper.heard + silence, [(cell.name.clone(), keeper)].into());
        let cells = Cells { records: vec![cell], keepers, ..Cells::default() };
        cells.current_troubles(now).into_iter().map(|(trouble, _)| trouble.severity).collect()
    }

    #[test]
    fn a_keeper_that_vanishes_is_a_trouble_and_one_that_was_stopped_is_not() {
        assert_eq!(troubles(Readiness::Ready, "up", "", SILENCE / 2), []);
        assert_eq!(troubles(Readiness::Ready, "up", "", SILENCE * 2), [Severity::Warning]);
        assert_eq!(troubles(Readiness::Ready, "stopped", "", SILENCE * 2), []);
    }

    #[test]
    fn a_failed_check_is_critical_and_a_keepers_own_words_never_are() {
        assert_eq!(troubles(Readiness::Failed, "up", "", Duration::ZERO), [Severity::Critical]);
        assert_eq!(troubles(Readiness::Ready, "down", "start FAILED", Duration::ZERO), [Severity::Warning]);
    }
}
