//! Cells as the supervisor sees them: root's records, and what each keeper says of its own Gateway.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tokio::sync::watch;

use super::access::Person;
use super::core::{Core, Handle};
use crate::name::Name;
use crate::protocol::{Cell, GatewayReport, GatewayState, LineKind, LogId, Order, Readiness, Role, Severity};
use crate::ruche::log::{Batch, Log, Progress};
use crate::{host, text};

const MOST_LINES: usize = 200;
const LONGEST_LINE: usize = 2000;
/// Long enough for a keeper to come back after an upgrade or a reboot.
const SILENCE: Duration = Duration::from_secs(120);
/// The least time between two closings of a Cell's alerts. Each new alert pages, so a keeper that flaps could page without end.
const CALM: Duration = Duration::from_secs(3600);
const NEEDS_LOGIN: &str = "Its Gateway needs a login.";

#[derive(Default)]
pub struct Cells {
    records: Vec<Cell>,
    problems: Vec<String>,
    keepers: HashMap<Name, Keeper>,
    /// Each trouble raises one alert, for as long as it lasts.
    troubles: HashSet<Trouble>,
}

struct Keeper {
    /// The last one, kept after the keeper leaves: it tells a deliberate stop from a crash.
    report: Option<GatewayReport>,
    connections: usize,
    heard: Instant,
    /// When its word last closed an alert.
    mended: Option<Instant>,
    order: watch::Sender<Option<Order>>,
    log: Option<Log>,
}

impl Keeper {
    fn absent() -> Self {
        Self {
            report: None,
            connections: 0,
            heard: Instant::now(),
            mended: None,
            order: watch::Sender::default(),
            log: None,
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Trouble {
    severity: Severity,
    subject: String,
    next_step: String,
}

impl Cells {
    pub fn list(&self) -> Vec<Cell> {
        let connected = |name| self.keepers.get(name).filter(|keeper| keeper.connections > 0)?.report.clone();
        self.records.iter().map(|cell| Cell { gateway: connected(&cell.name), ..cell.clone() }).collect()
    }

    pub fn order(&self, cell: &Name, order: Order) -> Result<()> {
        let keeper = self.keeper(cell)?;
        ensure!(
            keeper.connections > 0,
            "the keeper of {cell} is not running; start it with `sudo opencomb cell start {cell}`"
        );
        keeper.order.send_replace(Some(order));
        Ok(())
    }

    pub fn log_progress(&self, cell: &Name) -> Result<Option<watch::Receiver<Progress>>> {
        Ok(self.keeper(cell)?.log.as_ref().map(Log::progress))
    }

    fn keeper(&self, cell: &Name) -> Result<&Keeper> {
        self.keepers.get(cell).with_context(|| format!("there is no Cell `{cell}`; see `opencomb cell list`"))
    }

    /// What needs a person now, with its message.
    fn current_troubles(&self, now: Instant) -> Vec<(Trouble, String)> {
        let mut found = Vec::new();
        let mut add = |subject: String, message: String, next_step: String| {
            found.push((
                Trouble {
                    severity: if message.contains("FAILED") { Severity::Critical } else { Severity::Warning },
                    subject,
                    next_step,
                },
                message,
            ))
        };
        if !self.problems.is_empty() {
            add("host".to_owned(), self.problems.join("; "), "Repair the file, as root.".to_owned());
        }
        for cell in self.records.iter().filter(|cell| cell.enabled) {
            let (name, Some(keeper)) = (&cell.name, self.keepers.get(&cell.name)) else { continue };
            let mut add = |message, next_step| add(format!("cell {name}"), message, next_step);
            if let Some(check) = cell.checks.iter().find(|check| check.state == Readiness::Failed) {
                add(
                    format!("Its {} check FAILED: {}", check.name, check.evidence),
                    format!("Repair it, then `sudo opencomb cell verify {name}`."),
                );
            }
            match (&keeper.report, keeper.connections) {
                (Some(GatewayReport { state: GatewayState::Stopped | GatewayState::Stopping, .. }), _) => {}
                (_, 0) if now - keeper.heard > SILENCE => {
                    add(
                        "Its keeper is not running, so its Gateway is down.".to_owned(),
                        format!("`sudo opencomb cell start {name}`."),
                    );
                }
                (Some(report), _) if report.state == GatewayState::Down => {
                    let detail = report.detail.as_deref().unwrap_or("no reason given");
                    add(
                        format!("Its keeper says that the Gateway stays down: {detail}"),
                        format!("Read its log, then `opencomb cell restart {name}`."),
                    );
                }
                (Some(report), _) if report.needs_login => {
                    add(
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
    pub fn read_host(&mut self) -> Result<()> {
        // Another ruche on the same host has no business with its Cells.
        let (records, problems) = if self.folder.is_shared() { host::cells() } else { Default::default() };
        for cell in &records {
            let keeper = self.cells.keepers.entry(cell.name.clone()).or_insert_with(Keeper::absent);
            // A Cell that is enabled again gets the whole of `SILENCE` to start.
            if !cell.enabled {
                keeper.heard = Instant::now();
            }
        }
        (self.cells.records, self.cells.problems) = (records, problems);
        self.publish_people()?;
        self.alert_on_cells()
    }

    fn alert_on_cells(&mut self) -> Result<()> {
        let troubles = self.cells.current_troubles(Instant::now());
        for (trouble, message) in
            troubles.iter().filter(|(trouble, _)| !self.cells.troubles.contains(trouble))
        {
            self.ruche.raise_as(trouble.severity, &trouble.subject, message, &trouble.next_step)?;
        }
        self.cells.troubles = troubles.into_iter().map(|(trouble, _)| trouble).collect();
        Ok(())
    }

    fn keeper_mut(&mut self, cell: &Name) -> Result<&mut Keeper> {
        self.cells.keepers.get_mut(cell).context("this Cell has no record")
    }

    fn hear(&mut self, cell: &Name, mut report: GatewayReport, lines: &[String]) -> Result<()> {
        let path = self.ruche.layout.log(&LogId::Gateway(cell.clone()));
        let largest = (self.ruche.config.logs.rotate_mib.get() as u64) << 20;
        let keeper = self.keeper_mut(cell)?;
        for text in [&mut report.detail, &mut report.version].into_iter().flatten() {
            *text = text::shorten(&text::one_line(text), 400);
        }
        let before = keeper.report.replace(report.clone());
        if keeper.log.take_if(|log| log.progress().borrow().size > largest).is_some() {
            fs::rename(&path, path.with_added_extension("old"))?;
        }
        // One that met a full disk takes no more.
        keeper.log.take_if(|log| log.progress().borrow().full);
        let log = keeper.log.take().map_or_else(|| Log::open(&path, u64::MAX), Ok)?;
        let mut batch = Batch::now();
        lines.iter().for_each(|line| batch.push(LineKind::Output, &text::shorten(line, LONGEST_LINE)));
        keeper.log.insert(log).write(&batch);
        self.close_mended(cell, before, &report)?;
        self.alert_on_cells()
    }

    /// A Gateway that has come up or got its login needs nobody any more. A failed check is root's, and stays.
    fn close_mended(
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
            if mended && alert.severity == Severity::Warning && alert.subject == format!("cell {cell}") {
                self.ruche.acknowledge(alert.id, "ruche", "Its keeper says that this is mended.")?;
                self.keeper_mut(cell)?.mended = Some(Instant::now());
            }
        }
        Ok(())
    }
}

/// A keeper's reporting connection. Its Gateway reads as unknown once this is dropped.
pub struct KeeperLink {
    cell: Name,
    core: Handle,
}

impl KeeperLink {
    pub async fn open(core: &Handle, person: &Person) -> Result<Self> {
        let (cell, handle) = (cell_of(person)?, core.clone());
        let open = move |core: &mut Core| {
            core.keeper_mut(&cell)?.connections += 1;
            Ok(Self { cell, core: handle })
        };
        core.read(open).await
    }

    pub async fn report(&self, report: GatewayReport, lines: Vec<String>) -> Result<()> {
        ensure!(lines.len() <= MOST_LINES, "a report carries at most {MOST_LINES} log lines; send several");
        let cell = self.cell.clone();
        self.core.ask(true, move |core| core.hear(&cell, report, &lines)).await
    }

    pub async fn next_order(core: &Handle, person: &Person) -> Result<Order> {
        let cell = cell_of(person)?;
        let orders = core.read(move |core| Ok(core.cells.keeper(&cell)?.order.clone())).await?;
        loop {
            orders.subscribe().wait_for(Option::is_some).await?;
            if let Some(order) = orders.send_replace(None) {
                return Ok(order);
            }
        }
    }
}

impl Drop for KeeperLink {
    fn drop(&mut self) {
        let cell = self.cell.clone();
        self.core.tell(move |core| {
            let keeper = core.keeper_mut(&cell)?;
            (keeper.connections, keeper.heard) = (keeper.connections - 1, Instant::now());
            // An order must not surprise a keeper that comes back much later.
            keeper.order.send_replace(None);
            Ok(())
        });
    }
}

/// A keeper is known by its uid alone, so it cannot speak for another Cell.
fn cell_of(person: &Person) -> Result<Name> {
    ensure!(person.role == Role::Employee, "only a Cell's own account has a keeper");
    person.user.parse()
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_keeper_that_vanishes_is_a_trouble_and_one_that_was_stopped_is_not() {
        let cell: Cell = from_value(json!({
            "name": "support", "state": "NOT_READY", "full_name": "", "email": "", "uid": 3000, "port": 20_000,
            "gui": false, "enabled": true, "checks": [],
        }))
        .unwrap();
        let troubles = |last_state: &str, silence: Duration| {
            let report = json!({
                "state": last_state, "needs_login": false, "memory_bytes": 0, "restarts": 0, "turns": 0,
                "failed_turns": 0,
            });
            let keeper = Keeper { report: Some(from_value(report).unwrap()), ..Keeper::absent() };
            let (now, keepers) = (keeper.heard + silence, [(cell.name.clone(), keeper)].into());
            Cells { records: vec![cell.clone()], keepers, ..Cells::default() }.current_troubles(now).len()
        };
        assert_eq!(troubles("up", SILENCE / 2), 0);
        assert_eq!(troubles("up", SILENCE * 2), 1);
        assert_eq!(troubles("stopped", SILENCE * 2), 0);
    }
}
