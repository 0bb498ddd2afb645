//! Each Cell's record and its keeper's last word.

use std::collections::{HashMap, HashSet};
use std::fs;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::watch;

use super::spending;
use super::troubles::{self, KeeperContact, Trouble};
use crate::base::name::Name;
use crate::base::text;
use crate::protocol::{Cell, DayOfSpending, GatewayReport, LineKind, LogId, Order};
use crate::ruche::Ruche;
use crate::ruche::logs::{Batch, Log, Progress};

const LONGEST_LINE: usize = 2000;
/// The least time between two closings of a Cell's alerts. Each new alert pages, so a keeper that flaps could page without end.
const CALM: SignedDuration = SignedDuration::from_hours(1);

#[derive(Default)]
pub struct Cells {
    records: Vec<Cell>,
    problems: Vec<String>,
    keepers: HashMap<Name, Keeper>,
    /// Each trouble raises one alert, for as long as it lasts.
    troubles: HashSet<Trouble>,
    /// No alert on root's records is left to resolve.
    is_host_clear: bool,
}

#[derive(Default)]
struct Keeper {
    /// The last one, kept after the keeper leaves: it tells a deliberate stop from a crash.
    report: Option<GatewayReport>,
    connections: usize,
    /// When it left, or was first expected.
    silent_since: Timestamp,
    /// When its word last closed an alert.
    mended: Option<Timestamp>,
    /// The last loading of the port rules that was held against its alerts.
    rules_loaded: Option<Timestamp>,
    saved_spending: Vec<DayOfSpending>,
    order: watch::Sender<Option<Order>>,
    log: Option<Log>,
}

impl Cells {
    pub fn list(&self) -> Vec<Cell> {
        let connected = |name| self.keepers.get(name).filter(|keeper| keeper.connections > 0)?.report.clone();
        self.records.iter().map(|cell| Cell { gateway: connected(&cell.name), ..cell.clone() }).collect()
    }

    pub fn orders_if_connected(&self, cell: &Name) -> Result<watch::Sender<Option<Order>>> {
        let keeper = self.keeper(cell)?;
        ensure!(
            keeper.connections > 0,
            "the keeper of {cell} is not running; start it with `sudo opencomb cell start {cell}`"
        );
        Ok(keeper.order.clone())
    }

    pub fn log_progress(&self, cell: &Name) -> Result<Option<watch::Receiver<Progress>>> {
        Ok(self.keeper(cell)?.log.as_ref().map(Log::progress))
    }

    pub fn orders(&self, cell: &Name) -> Result<watch::Sender<Option<Order>>> {
        Ok(self.keeper(cell)?.order.clone())
    }

    pub fn logs(&self) -> impl Iterator<Item = LogId> {
        self.records.iter().map(|cell| LogId::Gateway(cell.name.clone()))
    }

    pub fn set_records(&mut self, records: Vec<Cell>, problems: Vec<String>, now: Timestamp) {
        for cell in &records {
            let absent = || Keeper { silent_since: now, ..Keeper::default() };
            let keeper = self.keepers.entry(cell.name.clone()).or_insert_with(absent);
            // A Cell that is enabled again gets its whole time to start.
            if !cell.enabled {
                keeper.silent_since = now;
            }
        }
        // A new Cell may take the name of one that was removed.
        let is_recorded = |name: &Name| records.iter().any(|cell| cell.name == *name);
        self.keepers.retain(|name, keeper| keeper.connections > 0 || is_recorded(name));
        self.records = records;
        self.problems = problems;
    }

    pub fn connect(&mut self, cell: &Name) -> Result<()> {
        self.keeper_mut(cell).map(|keeper| keeper.connections += 1)
    }

    pub fn disconnect(&mut self, cell: &Name, now: Timestamp) -> Result<()> {
        let keeper = self.keeper_mut(cell)?;
        keeper.connections -= 1;
        keeper.silent_since = now;
        // An order must not surprise a keeper that comes back much later.
        keeper.order.send_replace(None);
        Ok(())
    }

    pub fn take_report(
        &mut self,
        ruche: &Ruche,
        cell: &Name,
        mut report: GatewayReport,
        lines: &[String],
    ) -> Result<()> {
        for text in [&mut report.detail, &mut report.version].into_iter().flatten() {
            *text = text::shorten(&text::one_line(text), 400);
        }
        spending::keep_believable(ruche, &mut report.spending);
        let keeper = self.keeper_mut(cell)?;
        let before = keeper.report.replace(report.clone());
        keeper.write_log(ruche, cell, lines)?;
        if keeper.saved_spending != report.spending {
            ruche.db.without_sync(|| spending::record(ruche, cell, &report.spending))?;
            keeper.saved_spending.clone_from(&report.spending);
        }
        if report.has_login && ruche.cell_records().is_new(cell)? {
            ruche.cell_records().set_new(cell, false)?;
        }
        let now = ruche.db.now();
        if keeper.mended.is_none_or(|last| last.duration_until(now).abs() > CALM)
            && troubles::close_mended(ruche, cell, before, &report)?
        {
            keeper.mended = Some(now);
        }
        self.raise_alerts(ruche)
    }

    pub fn raise_alerts(&mut self, ruche: &Ruche) -> Result<()> {
        let mut current = Vec::from_iter(troubles::of_host(&self.problems));
        for cell in self.records.iter().filter(|cell| cell.enabled) {
            let keeper = self.keeper(&cell.name)?;
            let silence =
                (keeper.connections == 0).then(|| ruche.db.now().duration_since(keeper.silent_since).abs());
            let is_new = ruche.cell_records().is_new(&cell.name)?;
            current.extend(troubles::of_cell(
                cell,
                &KeeperContact { report: keeper.report.as_ref(), silence, is_new },
            ));
        }
        for alert in current.iter().filter(|alert| !self.troubles.contains(&Trouble::of(alert))) {
            alert.raise(ruche)?;
        }
        self.troubles = current.iter().map(Trouble::of).collect();
        Ok(())
    }

    /// After a survey. It also ends the alerts that an earlier supervisor raised.
    pub fn resolve_alerts(&mut self, ruche: &Ruche, rules_loaded: Option<Timestamp>) -> Result<()> {
        if self.problems.is_empty() && !self.is_host_clear {
            troubles::resolve_host(ruche)?;
        }
        self.is_host_clear = self.problems.is_empty();
        // A port that cannot be dialled proves nothing alone: its Gateway may be down.
        let Some(loaded) = rules_loaded else { return Ok(()) };
        for cell in self.records.iter().filter(|cell| !troubles::has_open_ports(cell)) {
            let keeper = self.keepers.get_mut(&cell.name).context("this Cell has no record")?;
            if keeper.rules_loaded != Some(loaded) {
                troubles::resolve_open_ports(ruche, &cell.name, loaded)?;
                keeper.rules_loaded = Some(loaded);
            }
        }
        Ok(())
    }

    fn keeper(&self, cell: &Name) -> Result<&Keeper> {
        self.keepers.get(cell).with_context(|| format!("there is no Cell `{cell}`; see `opencomb cell list`"))
    }

    fn keeper_mut(&mut self, cell: &Name) -> Result<&mut Keeper> {
        self.keepers.get_mut(cell).context("this Cell has no record")
    }
}

impl Keeper {
    fn write_log(&mut self, ruche: &Ruche, cell: &Name, lines: &[String]) -> Result<()> {
        let path = ruche.layout.log(&LogId::Gateway(cell.clone()));
        let largest = (ruche.config.logs.rotate_mib.get() as u64) << 20;
        if self.log.take_if(|log| log.progress().borrow().size > largest).is_some() {
            fs::rename(&path, path.with_added_extension("old"))?;
        }
        // One that met a full disk takes no more.
        self.log.take_if(|log| log.progress().borrow().full);
        let log = self.log.take().map_or_else(|| Log::open(&path, u64::MAX), Ok)?;
        let mut batch = Batch::now();
        lines.iter().for_each(|line| batch.push(LineKind::Output, &text::shorten(line, LONGEST_LINE)));
        self.log.insert(log).write(&batch);
        Ok(())
    }
}
