//! Everything that the console knows.

use std::cell::RefCell;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::layout::{Rect, Size};

use super::form::Form;
use super::inbox::{self, Waiting};
use super::keys::Keymap;
use super::layer::{Layer, Page};
use super::lists::Lists;
use super::log_window::{LogStyle, LogWindow};
use super::pane::Pane;
use crate::model::ids::{CycleId, MissionId};
use crate::protocol::{
    Activity, Bee, Horizon, Ledger, Mission, MissionDetail, Phare, Right, Snapshot, Spending, Welcome,
};
use crate::ui::kit::{Preferences, Theme};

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
    pub preferences: Preferences,
    pub theme: Theme,
    pub keys: Keymap,
    pub zone: TimeZone,
    pub size: Size,
    pub now: Timestamp,
    pub connected: bool,
    /// With any older pages of history that have been fetched.
    pub live: Snapshot,
    pub inbox: Vec<Waiting>,
    /// When the terminal was last notified, and whether more has come since.
    pub notified: (Timestamp, bool),
    /// The id under which history was last asked for, in each tab.
    pub paged: Vec<(Pane, i64)>,
    pub tab: Pane,
    pub zoom: Zoom,
    pub lists: Lists,
    /// What is open over the tab; the last has the keyboard.
    pub layers: Vec<Layer>,
    /// Forms that were closed with text in them.
    pub drafts: Vec<Form>,
    pub log: Option<LogWindow>,
    pub log_style: LogStyle,
    pub search: Search,
    pub horizon: Fetched<HorizonKey, Horizon>,
    pub ledger: Fetched<Spending, Ledger>,
    pub activity: Fetched<(Timestamp, ActivityKey), Activity>,
    pub mission: Fetched<(MissionId, Option<Mission>), MissionDetail>,
    pub notice: Option<Notice>,
    /// Filled as the frame is drawn, so that a click hits what was on screen.
    pub targets: RefCell<Vec<(Rect, Target)>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Zoom {
    #[default]
    None,
    List,
    Detail,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Tab(Pane),
    /// By its id, in the open tab's list.
    Row(String),
}

#[derive(Default)]
pub struct Search {
    pub words: String,
    /// The row of the open page that was last found.
    pub row: Option<usize>,
}

/// An answer, and the version of its subject that was last asked for.
pub struct Fetched<K, T> {
    pub asked: Option<K>,
    pub answer: Option<Result<T, String>>,
}

/// All that a Horizon, and the next cycle's text, depend on: the bee, the Phares and its open missions.
pub type HorizonKey = (Bee, Vec<Phare>, Vec<Mission>);
/// Today's tokens, the newest cycle, and the time in tens of minutes.
pub type ActivityKey = (u64, Option<CycleId>, i64);

pub struct Notice {
    pub text: String,
    pub bad: bool,
    pub since: Timestamp,
}

impl<K, T> Fetched<K, T> {
    const NOTHING: Self = Self { asked: None, answer: None };

    pub fn get(&self) -> Option<&T> {
        self.answer.as_ref()?.as_ref().ok()
    }
}

impl State {
    pub fn new(
        welcome: Welcome,
        live: Snapshot,
        preferences: Preferences,
        hosting: Hosting,
        zone: TimeZone,
    ) -> Result<Self> {
        let keys = Keymap::new(preferences.keys.clone());
        let mistake =
            keys.as_ref().err().map(|error| format!("[keys] in ~/.config/opencomb/console.toml: {error}"));
        let mut state = Self {
            now: live.status.started,
            welcome,
            hosting,
            theme: preferences.styles()?,
            preferences,
            keys: keys.unwrap_or_default(),
            zone,
            size: Size::ZERO,
            connected: true,
            inbox: inbox::gather(&live),
            notified: (Timestamp::UNIX_EPOCH, false),
            live,
            paged: Vec::new(),
            tab: Pane::Overview,
            zoom: Zoom::None,
            lists: Lists::default(),
            layers: Vec::new(),
            drafts: Vec::new(),
            log: None,
            log_style: LogStyle::default(),
            search: Search::default(),
            horizon: Fetched::NOTHING,
            mission: Fetched::NOTHING,
            ledger: Fetched::NOTHING,
            activity: Fetched::NOTHING,
            notice: None,
            targets: RefCell::default(),
        };
        if let Some(problem) = state.preferences.problem.take().or(mistake) {
            state.complain(problem);
        }
        Ok(state)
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

    pub fn subject(&self) -> Option<&Page> {
        if let Layer::Page { subject, .. } = self.page()? { Some(subject) } else { None }
    }

    pub fn open(&mut self, layer: Layer) {
        if !layer.is_dialog() {
            self.search = Search::default();
        }
        self.layers.push(layer);
    }

    pub fn go_to(&mut self, tab: Pane) {
        (self.tab, self.zoom, self.layers, self.search) = (tab, Zoom::None, Vec::new(), Search::default());
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), bad: false, since: self.now });
    }

    pub fn complain(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), bad: true, since: self.now });
    }
}
