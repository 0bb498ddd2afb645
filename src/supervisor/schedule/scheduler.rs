//! Fills the free places: first with compactions, then with the bees that have waited longest.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use jiff::Timestamp;

use super::admission::admit;
use crate::base::name::Name;
use crate::protocol::{Bee, BeeState, Mission};
use crate::ruche::Ruche;
use crate::supervisor::cycle::{self, Compactions, Flights};
use crate::supervisor::events::Event;
use crate::supervisor::host_check::HostChecked;
use crate::supervisor::launcher::Launcher;
use crate::supervisor::rests;

#[derive(Default)]
pub struct Scheduler {
    /// The bees whose program and mounts are being looked for. Each holds a place.
    checking: HashSet<Name>,
    /// What was found, until the end of the next pass.
    checked: HashMap<Name, HostChecked>,
}

impl Scheduler {
    pub fn take_check(&mut self, checked: HostChecked) {
        self.checking.remove(&checked.bee);
        self.offer_check(checked);
    }

    /// A check that was made for another purpose, and spares the next pass its own.
    pub fn offer_check(&mut self, checked: HostChecked) {
        self.checked.insert(checked.bee.clone(), checked);
    }

    pub fn is_checking(&self, bee: &Name) -> bool {
        self.checking.contains(bee)
    }

    /// After each pass, since what was found would be stale by the next.
    pub fn forget_checks(&mut self) {
        self.checked.clear();
    }

    /// Gives the time at which something more comes due by itself.
    pub fn start_due(
        &mut self,
        launcher: &mut Launcher,
        flights: &mut Flights,
        compactions: &mut Compactions,
    ) -> Result<Option<Timestamp>> {
        let ruche = launcher.ruche;
        let places = ruche.config.supervisor.max_in_flight.get();
        compactions.start_due(launcher, places.saturating_sub(flights.len() + self.checking.len()))?;
        // Each turn starts a check or a cycle, or takes the mission or its bee out of the queue.
        while flights.len() + compactions.len() + self.checking.len() < places
            && let Some((bee, mission)) = self.next(ruche)?
        {
            match self.checked.remove(&bee.name).filter(|checked| checked.settings == bee.settings) {
                None => self.start_check(launcher, bee)?,
                Some(HostChecked { outcome: Err(fault), .. }) => {
                    rests::sleep_until_repaired(ruche, &bee.name, &fault)?
                }
                Some(HostChecked { outcome: Ok(equipment), .. }) => {
                    if let Some(cleared) = admit(ruche, &bee, &mission)? {
                        cycle::start(launcher, flights, &bee, cleared, equipment)?;
                    }
                }
            }
        }
        next_due(ruche)
    }

    /// The bee that has waited longest goes first.
    pub(super) fn next(&self, ruche: &Ruche) -> Result<Option<(Bee, Mission)>> {
        let mut due = Vec::new();
        for bee in ruche.bees().list()? {
            if bee.state == BeeState::Idle && !self.checking.contains(&bee.name) {
                due.extend(ruche.queue().next_due(&bee.name)?.map(|mission| (bee, mission)));
            }
        }
        Ok(due
            .into_iter()
            .min_by_key(|(bee, mission)| (bee.last_cycle.as_ref().map(|cycle| cycle.id), mission.id)))
    }

    fn start_check(&mut self, launcher: &Launcher, bee: Bee) -> Result<()> {
        let host = launcher.confiner.host_check(launcher.ruche)?;
        let mailbox = launcher.mailbox.clone();
        self.checking.insert(bee.name.clone());
        tokio::spawn(async move {
            mailbox.send(Event::HostChecked(Box::new(host.equip(bee.name, bee.settings).await)))
        });
        Ok(())
    }
}

/// When a rest next ends, or a schedule next starts a round.
pub(super) fn next_due(ruche: &Ruche) -> Result<Option<Timestamp>> {
    let rests = ruche.bees().list()?.into_iter().filter_map(|bee| bee.rest?.until);
    Ok(rests.chain(ruche.queue().next_round()?).min())
}
