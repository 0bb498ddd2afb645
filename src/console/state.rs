//! Everything that the console knows. Rows are picked by id, so a list that moves cannot change the target of a key.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::layout::Size;

use super::document::Document;
use super::event::Effect;
use super::form::Form;
use super::keys::Pane;
use super::log_window::LogWindow;
use crate::name::Name;
use crate::protocol::{
    Alert, Bee, Cell, Cycle, Horizon, HostRequest, Ledger, LogId, Mission, MissionDetail, MissionState,
    Phare, Release, Right, Snapshot, Spending, Swarmlet, Welcome,
};
use crate::screen::Theme;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hosting {
    Attached,
    Hosted,
    /// Hosted, and gone when the console quits.
    Demo,
}

pub struct State {
    pub welcome: Welcome,
    pub hosting: Hosting,
    pub theme: Theme,
    pub zone: TimeZone,
    pub size: Size,
    pub now: Timestamp,
    pub connected: bool,
    /// With any older pages of history that have been fetched.
    pub live: Snapshot,
    /// The id under which history was last asked for, in each tab.
    pub paged: Vec<(Pane, i64)>,
    pub tab: Pane,
    pub picked: Picked,
    /// What is open over the tab; the last has the keyboard.
    pub layers: Vec<Layer>,
    /// Forms that were closed with text in them.
    pub drafts: Vec<Form>,
    pub log: Option<LogWindow>,
    pub horizon: Fetched<HorizonKey, Horizon>,
    pub ledger: Fetched<Spending, Ledger>,
    pub mission: Fetched<(i64, Option<Mission>), MissionDetail>,
    pub notice: Option<Notice>,
}

/// Nothing means the first row; on the overview, the bee of the newest cycle.
#[derive(Default)]
pub struct Picked {
    pub bee: Option<Name>,
    pub cell: Option<Name>,
    pub cycle: Option<i64>,
    pub mission: Option<i64>,
    pub alert: Option<i64>,
    pub release: Option<i64>,
    pub host_request: Option<i64>,
    pub swarmlet: Option<Name>,
}

/// An answer, and the version of its subject that was last asked for.
pub struct Fetched<K, T> {
    pub asked: Option<K>,
    pub answer: Option<Result<T, String>>,
}

/// All that a Horizon, and the next cycle's text, depend on: the bee, the Phares and its open missions.
pub type HorizonKey = (Bee, Vec<Phare>, Vec<Mission>);

pub enum Layer {
    Log(LogId),
    Horizon {
        bee: Name,
        scroll: usize,
    },
    Review(Review),
    Document(Document),
    Nectar {
        scroll: usize,
    },
    Help {
        about: Pane,
        scroll: usize,
    },
    Form(Form),
    /// Holds the very effect that it asks about.
    Confirm {
        question: String,
        effect: Effect,
    },
    Quit,
}

pub struct Review {
    pub id: i64,
    pub scroll: usize,
    /// The digest whose text has been on screen to its end.
    pub read: Option<String>,
}

pub struct Notice {
    pub text: String,
    pub bad: bool,
    pub since: Timestamp,
}

impl State {
    pub fn new(welcome: Welcome, live: Snapshot, theme: Theme, hosting: Hosting, zone: TimeZone) -> Self {
        Self {
            now: live.status.started,
            welcome,
            hosting,
            theme,
            zone,
            size: Size::ZERO,
            connected: true,
            live,
            paged: Vec::new(),
            tab: Pane::Overview,
            picked: Picked::default(),
            layers: Vec::new(),
            drafts: Vec::new(),
            log: None,
            horizon: Fetched { asked: None, answer: None },
            mission: Fetched { asked: None, answer: None },
            ledger: Fetched { asked: None, answer: None },
            notice: None,
        }
    }

    pub fn may(&self, right: Right) -> bool {
        self.welcome.role.may(right, self.welcome.read_only)
    }

    pub fn pane(&self) -> Pane {
        self.layers.last().map_or(self.tab, Layer::pane)
    }

    /// The layer that fills the screen, under any dialogs.
    pub fn page(&self) -> Option<&Layer> {
        self.layers.iter().rev().find(|layer| !layer.is_dialog())
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), bad: false, since: self.now });
    }

    pub fn complain(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), bad: true, since: self.now });
    }

    pub fn bee_called(&self, name: &Name) -> Option<&Bee> {
        self.live.bees.iter().find(|bee| bee.name == *name)
    }

    /// The bee that the screen is about.
    pub fn bee(&self) -> Option<&Bee> {
        let name = match (self.page(), self.tab) {
            (Some(Layer::Horizon { bee, .. }), _) => bee,
            (Some(Layer::Log(_)), _) | (None, Pane::Cycles) if self.cycle().is_some() => &self.cycle()?.bee,
            (Some(Layer::Review(_)), _) | (None, Pane::Missions) if self.mission_row().is_some() => {
                &self.mission_row()?.bee
            }
            _ => {
                let newest = || {
                    self.live
                        .bees
                        .iter()
                        .filter(|bee| bee.last_cycle.is_some())
                        .max_by_key(|bee| bee.last_cycle.as_ref().map(|cycle| cycle.id))
                };
                return self
                    .picked
                    .bee
                    .as_ref()
                    .and_then(|name| self.bee_called(name))
                    .or_else(newest)
                    .or(self.live.bees.first());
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
            (None, Pane::Cycles) => pick(&self.live.cycles, self.picked.cycle.as_ref(), |cycle| &cycle.id),
            (None, Pane::Overview | Pane::Bees) => self.bee()?.last_cycle.as_ref(),
            _ => None,
        }
    }

    pub fn mission_row(&self) -> Option<&Mission> {
        match self.page() {
            Some(Layer::Review(review)) => self.live.missions.iter().find(|mission| mission.id == review.id),
            _ => pick(&self.live.missions, self.picked.mission.as_ref(), |mission| &mission.id),
        }
    }

    pub fn mission_detail(&self) -> Option<&MissionDetail> {
        self.mission.answer.as_ref()?.as_ref().ok()
    }

    /// Oldest first.
    pub fn waiting(&self) -> impl Iterator<Item = &Mission> {
        self.live.missions.iter().rev().filter(|mission| mission.state == MissionState::Proposed)
    }

    pub fn alert(&self) -> Option<&Alert> {
        pick(&self.live.alerts, self.picked.alert.as_ref(), |alert| &alert.id)
    }

    pub fn cell(&self) -> Option<&Cell> {
        pick(&self.live.cells, self.picked.cell.as_ref(), |cell| &cell.name)
    }

    pub fn host_request(&self) -> Option<&HostRequest> {
        pick(&self.live.host_requests, self.picked.host_request.as_ref(), |request| &request.id)
    }

    pub fn swarmlet(&self) -> Option<&Swarmlet> {
        pick(&self.live.swarmlets, self.picked.swarmlet.as_ref(), |swarmlet| &swarmlet.name)
    }

    pub fn release(&self) -> Option<&Release> {
        pick(&self.live.workflows.releases, self.picked.release.as_ref(), |release| &release.id)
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
}

impl Layer {
    pub fn pane(&self) -> Pane {
        match self {
            Self::Log(_) => Pane::Log,
            Self::Horizon { .. } => Pane::Horizon,
            Self::Review(_) => Pane::Review,
            Self::Document(document) => document.pane(),
            Self::Nectar { .. } => Pane::Nectar,
            Self::Help { .. } => Pane::Help,
            Self::Form(_) => Pane::Form,
            Self::Confirm { .. } => Pane::Confirm,
            Self::Quit => Pane::Quit,
        }
    }

    pub fn is_dialog(&self) -> bool {
        matches!(self, Self::Form(_) | Self::Confirm { .. } | Self::Quit)
    }

    pub fn review(id: i64) -> Self {
        Self::Review(Review { id, scroll: 0, read: None })
    }
}

fn pick<'a, T, K: PartialEq>(rows: &'a [T], picked: Option<&K>, key: impl Fn(&T) -> &K) -> Option<&'a T> {
    rows.iter().find(|row| Some(key(row)) == picked).or(rows.first())
}
