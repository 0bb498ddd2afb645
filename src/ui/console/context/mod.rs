//! What all tabs and pages read: the supervisor's live state, the look of the screen, and the parts that they share.
//! It knows no tab, page or command.

pub mod attention;
pub mod fetched;
pub mod hosts;
pub mod key_names;
pub mod lists;
pub mod log_window;
pub mod tails;
pub mod waiting;

use std::cell::RefCell;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::layout::{Rect, Size};

use self::attention::Attention;
use self::fetched::Fetched;
use self::hosts::Hosts;
use self::key_names::KeyNames;
use self::lists::Lists;
use self::log_window::{LogStyle, LogWindow};
use self::tails::Tails;
use self::waiting::Waiting;
use super::comments::Comment;
use crate::base::name::Name;
use crate::model::ids::MissionId;
use crate::protocol::{Bee, Mission, Right, Snapshot, Welcome};
use crate::ui::kit::Theme;

pub struct Context {
    pub welcome: Welcome,
    pub hosting: Hosting,
    /// Without one, the account gets no editor, and no list of the host's files.
    pub has_shell: bool,
    /// A shell waits behind the console.
    pub can_suspend: bool,
    pub connected: bool,
    pub hosts: Hosts,
    /// Another host is on screen, so nothing is fetched for this one.
    pub is_hidden: bool,
    pub live: Snapshot,
    /// Made from `live`, each time that it changes, and from what waits on other hosts.
    pub waiting: Vec<Waiting>,
    pub fetched: Fetched,

    pub theme: Theme,
    pub keys: KeyNames,
    pub zone: TimeZone,
    pub size: Size,
    pub now: Timestamp,
    pub attention: Attention,

    pub lists: Lists,
    pub zoom: Zoom,
    /// The log that was last on screen. A tab's pane and the full-screen page share it.
    pub log: Option<LogWindow>,
    pub tails: Tails,
    pub log_style: LogStyle,
    pub search: Search,
    /// On the diffs of any mission.
    pub comments: Vec<Comment>,
    pub notice: Option<Notice>,
    /// The latest line of each task that reports how far it has got, by the number of its ticket.
    pub progress: BTreeMap<u64, String>,
    /// Filled as the frame is drawn, so that a click hits what was on screen.
    pub targets: RefCell<Vec<(Rect, ClickTarget)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hosting {
    Attached,
    Hosted,
    /// Hosted, and gone when the console quits.
    Demo,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Zoom {
    #[default]
    None,
    List,
    Detail,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ClickTarget {
    /// By its place in the tab bar.
    Tab(usize),
    /// By its id, in the open tab's list.
    Row(String),
    /// By its place in the open page's own list.
    Entry(usize),
}

#[derive(Default)]
pub struct Search {
    pub words: String,
    /// The row of the open page that was last found.
    pub row: Option<usize>,
}

pub struct Notice {
    pub text: String,
    pub bad: bool,
    pub since: Timestamp,
}

impl Context {
    pub fn new(welcome: Welcome, hosting: Hosting, live: Snapshot, theme: Theme, zone: TimeZone) -> Self {
        Self {
            welcome,
            hosting,
            has_shell: false,
            can_suspend: false,
            connected: true,
            hosts: Hosts::default(),
            is_hidden: false,
            now: live.status.started,
            attention: Attention::new(None, live.status.started),
            waiting: waiting::gather(&live),
            live,
            fetched: Fetched::default(),
            theme,
            keys: KeyNames::default(),
            zone,
            size: Size::ZERO,
            lists: Lists::default(),
            zoom: Zoom::None,
            log: None,
            tails: Tails::default(),
            log_style: LogStyle::default(),
            search: Search::default(),
            comments: Vec::new(),
            notice: None,
            progress: BTreeMap::new(),
            targets: RefCell::default(),
        }
    }

    pub fn may(&self, right: Right) -> bool {
        self.welcome.role.may(right, self.welcome.read_only)
    }

    /// Makes the list of what waits anew, and gives the old one. With no `elsewhere`, other hosts' rows stay.
    pub fn gather_waiting(&mut self, elsewhere: Option<Vec<Waiting>>) -> Vec<Waiting> {
        let kept = || self.waiting.iter().filter(|row| row.host.is_some()).cloned().collect();
        let now = waiting::with(waiting::gather(&self.live), elsewhere.unwrap_or_else(kept));
        let before = std::mem::replace(&mut self.waiting, now);
        self.lists.move_on(&before, &self.waiting);
        before
    }

    pub fn bee_called(&self, name: &Name) -> Option<&Bee> {
        self.live.bees.iter().find(|bee| bee.name == *name)
    }

    /// Its row, if the live state has it.
    pub fn mission(&self, id: MissionId) -> Option<&Mission> {
        let missions = &self.live.missions;
        missions.binary_search_by(|row| id.cmp(&row.id)).ok().map(|at| &missions[at])
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), bad: false, since: self.now });
    }

    pub fn complain(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), bad: true, since: self.now });
    }
}
