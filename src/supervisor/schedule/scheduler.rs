//! Fills the free places: first with compactions, then with the bees that have waited longest.

use std::collections::HashMap;

use anyhow::Result;
use futures_util::future::OptionFuture;
use jiff::Timestamp;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::admission::{admit, open_round};
use crate::base::name::Name;
use crate::model::ids::MissionId;
use crate::protocol::{Bee, BeeState, Mission};
use crate::ruche::{Ruche, is_host_failure};
use crate::supervisor::cycle::{self, Compactions, Flights};
use crate::supervisor::events::{Event, Start};
use crate::supervisor::host_check::HostChecked;
use crate::supervisor::launcher::Launcher;
use crate::supervisor::projects::{self, StartPlan};
use crate::supervisor::rests;

#[derive(Default)]
pub struct Scheduler {
    /// The bees whose program and mounts are being looked for. Each holds a place, and may be fetching for a mission.
    checking: HashMap<Name, (MissionId, CancellationToken)>,
    /// What was found, until the end of the next pass.
    checked: HashMap<Name, HostChecked>,
    /// Where a bee's next mission starts, with that mission as it was. It lasts no longer.
    starts: HashMap<Name, (Box<Mission>, Start)>,
    /// How many people wait for what is in flight to end. Nothing starts meanwhile.
    pub drains: usize,
}

impl Scheduler {
    pub fn take_check(&mut self, checked: HostChecked, start: Option<(Box<Mission>, Start)>) {
        self.checking.remove(&checked.bee);
        self.starts.extend(start.map(|start| (checked.bee.clone(), start)));
        self.offer_check(checked);
    }

    /// A check that was made for another purpose, and spares the next pass its own.
    pub fn offer_check(&mut self, checked: HostChecked) {
        self.checked.insert(checked.bee.clone(), checked);
    }

    pub fn is_checking(&self, bee: &Name) -> bool {
        self.checking.contains_key(bee)
    }

    /// After each pass, since what was found would be stale by the next.
    pub fn forget_checks(&mut self) {
        self.checked.clear();
        self.starts.clear();
    }

    /// Gives the time at which something more comes due by itself.
    pub fn start_due(
        &mut self,
        launcher: &mut Launcher,
        flights: &mut Flights,
        compactions: &mut Compactions,
    ) -> Result<Option<Timestamp>> {
        let ruche = launcher.ruche;
        self.cancel_needless_fetches(ruche)?;
        let places = ruche.config.supervisor.max_in_flight.get();
        compactions.start_due(launcher, places.saturating_sub(flights.len() + self.checking.len()))?;
        // Each turn starts a check or a cycle, or takes the mission or its bee out of the queue.
        while flights.len() + compactions.len() + self.checking.len() < places
            && let Some((bee, mission)) = self.next(ruche)?
        {
            if mission.project.is_some() && mission.limits.schedule.is_some() {
                open_round(ruche, &mission)?;
                continue;
            }
            let start = self
                .starts
                .remove(&bee.name)
                .filter(|(planned, _)| **planned == mission)
                .map(|(_, start)| start);
            let lacks_start = start.is_none() && StartPlan::is_needed(ruche, &mission)?;
            match self
                .checked
                .remove(&bee.name)
                .filter(|checked| checked.settings == bee.settings && !lacks_start)
            {
                None => self.start_check(launcher, bee, mission)?,
                Some(HostChecked { outcome: Err(fault), .. }) => {
                    rests::sleep_until_repaired(ruche, &bee.name, &fault)?
                }
                Some(HostChecked { outcome: Ok(equipment), .. }) => {
                    if take_start(ruche, &mission, start)?
                        && let Some(cleared) = admit(ruche, &bee, &mission)?
                    {
                        cycle::start(launcher, flights, &bee, cleared, equipment)?;
                    }
                }
            }
        }
        next_due(ruche)
    }

    /// A fetch holds its bee, a place and the project's mirror, so it ends with its mission.
    fn cancel_needless_fetches(&self, ruche: &Ruche) -> Result<()> {
        for (mission, cancel) in self.checking.values() {
            if ruche.missions().get(*mission)?.state.has_ended() {
                cancel.cancel();
            }
        }
        Ok(())
    }

    /// The bee that has waited longest goes first.
    pub(super) fn next(&self, ruche: &Ruche) -> Result<Option<(Bee, Mission)>> {
        let mut due = Vec::new();
        for bee in ruche.bees().list()? {
            if bee.state == BeeState::Idle && !self.checking.contains_key(&bee.name) {
                due.extend(ruche.queue().next_due(&bee.name)?.map(|mission| (bee, mission)));
            }
        }
        Ok(due
            .into_iter()
            .min_by_key(|(bee, mission)| (bee.last_cycle.as_ref().map(|cycle| cycle.id), mission.id)))
    }

    /// Looks for what the bee needs, and fetches the mission's project meanwhile.
    fn start_check(&mut self, launcher: &Launcher, bee: Bee, mission: Mission) -> Result<()> {
        let (ruche, mailbox) = (launcher.ruche, launcher.mailbox.clone());
        let host = launcher.confiner.host_check(ruche)?;
        let is_needed = StartPlan::is_needed(ruche, &mission)?;
        let terms = mission.cargo.project.as_ref().filter(|_| is_needed);
        let cancel = CancellationToken::new();
        self.checking.insert(bee.name.clone(), (mission.id, cancel.clone()));
        let start = terms.map(|terms| StartPlan::of(ruche, &bee, &mission, terms)).map(|plan| {
            spawn_blocking(move || match plan {
                Ok(plan) => plan.run(cancel),
                Err(fault) if is_host_failure(&fault) => Start::Later(format!("{fault:#}")),
                Err(error) => Start::Never(format!("{error:#}")),
            })
        });
        tokio::spawn(async move {
            let checked = host.equip(bee.name, bee.settings).await;
            let start = OptionFuture::from(start)
                .await
                .map(|start| start.unwrap_or_else(|panic| Start::Later(panic.to_string())));
            mailbox.send(Event::HostChecked(Box::new(checked), start.map(|start| (Box::new(mission), start))))
        });
        Ok(())
    }
}

/// Says whether the mission can go on to its admission.
fn take_start(ruche: &Ruche, mission: &Mission, start: Option<Start>) -> Result<bool> {
    let Some((terms, start)) = mission.cargo.project.as_ref().zip(start) else { return Ok(true) };
    if let Start::Never(reason) = &start {
        cycle::fail_round(ruche, mission, reason)?;
    }
    projects::record_start(ruche, mission.id, terms, &start)
}

/// When a rest next ends, or a schedule next starts a round.
pub(super) fn next_due(ruche: &Ruche) -> Result<Option<Timestamp>> {
    let rests = ruche.bees().list()?.into_iter().filter_map(|bee| bee.rest?.until);
    Ok(rests.chain(ruche.queue().next_round()?).min())
}
