//! What the screen is about: the bee, cycle or other row that a key would act on.

use super::inbox::{Kind, Waiting};
use super::layer::{Layer, Page};
use super::lists::{Listed, Listing};
use super::pane::Pane;
use super::state::State;
use crate::base::name::Name;
use crate::model::ids::MissionId;
use crate::protocol::{
    Alert, Bee, Cell, Cycle, HostRequest, LogId, Mission, MissionState, Release, Swarmlet,
};

impl State {
    pub fn bee_called(&self, name: &Name) -> Option<&Bee> {
        self.live.bees.iter().find(|bee| bee.name == *name)
    }

    /// Until one is picked, the bee of the newest cycle.
    pub fn bee(&self) -> Option<&Bee> {
        let name = match (self.page().map_or(self.tab, Layer::pane), self.subject()) {
            (_, Some(Page::Horizon(bee))) => bee,
            (_, Some(Page::Row(Pane::Bees, _))) => return self.row(&self.live.bees),
            (Pane::Log | Pane::Cycles, _) if self.cycle().is_some() => &self.cycle()?.bee,
            (Pane::Review | Pane::Missions, _) if self.mission_row().is_some() => &self.mission_row()?.bee,
            _ => {
                let rows = self.lists.arrange(&self.live.bees);
                let flown = rows.iter().filter_map(|bee| Some((bee.last_cycle.as_ref()?.id, *bee)));
                let newest = flown.max_by_key(|(cycle, _)| *cycle).map(|(_, bee)| bee);
                return self.lists.picked(&rows).or(newest).or(rows.first().copied());
            }
        };
        self.bee_called(name)
    }

    pub fn cycle(&self) -> Option<&Cycle> {
        match (self.page(), self.tab) {
            (Some(Layer::Log(LogId::Cycle(id))), _) => {
                let last = self.live.bees.iter().filter_map(|bee| bee.last_cycle.as_ref());
                self.live.cycles.iter().chain(last).find(|cycle| cycle.id == *id)
            }
            (None, Pane::Cycles) => self.row(&self.live.cycles),
            (None, Pane::Overview | Pane::Bees) => self.bee()?.last_cycle.as_ref(),
            _ => None,
        }
    }

    /// The mission whose text the screen shows.
    pub fn mission_id(&self) -> Option<MissionId> {
        match (self.page().is_some(), self.subject(), self.tab) {
            (_, Some(Page::Review { id, .. }), _) => Some(*id),
            (false, _, Pane::Missions) => Some(self.row(&self.live.missions)?.id),
            (false, _, Pane::Inbox) => {
                self.waiting().filter(|item| item.kind == Kind::Mission).map(|item| MissionId(item.id))
            }
            _ => None,
        }
    }

    pub fn mission_row(&self) -> Option<&Mission> {
        let id = self.mission_id()?;
        self.live.missions.iter().find(|mission| mission.id == id)
    }

    pub fn oldest_proposal(&self) -> Option<&Mission> {
        self.live.missions.iter().rfind(|mission| mission.state == MissionState::Proposed)
    }

    pub fn waiting(&self) -> Option<&Waiting> {
        self.row(&self.inbox)
    }

    pub fn alert(&self) -> Option<&Alert> {
        self.row(&self.live.alerts)
    }

    pub fn cell(&self) -> Option<&Cell> {
        self.row(&self.live.cells)
    }

    pub fn host_request(&self) -> Option<&HostRequest> {
        self.row(&self.live.host_requests)
    }

    pub fn swarmlet(&self) -> Option<&Swarmlet> {
        self.row(&self.live.swarmlets)
    }

    pub fn release(&self) -> Option<&Release> {
        self.row(&self.live.workflows.releases)
    }

    /// The log that the screen shows.
    pub fn log_id(&self) -> Option<LogId> {
        match (self.page(), self.tab) {
            (Some(Layer::Log(log)), _) => Some(log.clone()),
            (None, Pane::Swarmlets) => Some(LogId::Swarmlet(self.swarmlet()?.last_run.as_ref()?.id)),
            (None, Pane::Gateways) => Some(LogId::Gateway(self.cell()?.name.clone())),
            _ => Some(LogId::Cycle(self.cycle()?.id)),
        }
    }

    /// The open tab's list.
    pub fn listing(&self) -> Listing {
        let (lists, live) = (&self.lists, &self.live);
        match self.tab.list() {
            Pane::Inbox => lists.listing(&self.inbox, self.waiting()),
            Pane::Employees => lists.listing(&live.cells, self.cell()),
            Pane::Cycles => lists.listing(&live.cycles, self.cycle()),
            Pane::Missions => lists.listing(&live.missions, self.mission_row()),
            Pane::Egress => lists.listing(&live.host_requests, self.host_request()),
            Pane::Alerts => lists.listing(&live.alerts, self.alert()),
            Pane::Workflows => lists.listing(&live.workflows.releases, self.release()),
            Pane::Swarmlets => lists.listing(&live.swarmlets, self.swarmlet()),
            _ => lists.listing(&live.bees, self.bee()),
        }
    }

    pub fn picked_id(&self) -> Option<String> {
        let mut listing = self.listing();
        Some(listing.ids.swap_remove(listing.picked?))
    }

    /// The row whose own page is open, and never another; else the picked one, or the first.
    fn row<'a, T: Listed>(&self, all: &'a [T]) -> Option<&'a T> {
        match self.subject() {
            Some(Page::Row(tab, id)) if *tab == T::TAB => all.iter().find(|row| row.id() == *id),
            _ => {
                let rows = self.lists.arrange(all);
                self.lists.picked(&rows).or(rows.first().copied())
            }
        }
    }
}
