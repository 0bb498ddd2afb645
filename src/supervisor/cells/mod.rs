//! Cells as the supervisor sees them: root's records, and what each keeper says of its own Gateway.

mod troubles;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tokio::sync::watch;

use self::troubles::Trouble;
use super::access::Person;
use super::core::{Core, Handle};
use crate::base::name::Name;
use crate::base::text;
use crate::host;
use crate::protocol::{Cell, GatewayReport, LineKind, LogId, Order, Role};
use crate::ruche::log::{Batch, Log, Progress};

const MOST_LINES: usize = 200;
const LONGEST_LINE: usize = 2000;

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
