//! What can fill the screen: a tab, or a page over it. This is all that the console asks of either.
//! It names no particular tab or page.

use std::any::Any;
use std::collections::BTreeSet;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use serde_json::Value;

use super::context::Context;
use super::context::fetched::Query;
use super::context::lists::Listing;
use super::context::waiting::Item;
use super::document::Document;
use super::motion::Motion;
use super::task::Task;
use crate::base::language::Words;
use crate::base::name::Name;
use crate::model::ids::MissionId;
use crate::protocol::{Alert, Cycle, LogId, Mission, Project, Request};

/// A tab, page or dialog is known by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PaneId(pub Words);

impl PaneId {
    pub const fn new(english: &'static str, french: &'static str) -> Self {
        Self(Words(english, french))
    }

    pub fn name(self) -> &'static str {
        self.0.get()
    }
}

/// What a pane is about, for the commands that several panes share.
#[derive(Default)]
pub struct Focus<'a> {
    pub alert: Option<&'a Alert>,
    pub bee: Option<&'a Name>,
    pub cycle: Option<&'a Cycle>,
    /// Known before its row is.
    pub mission_id: Option<MissionId>,
    pub mission: Option<&'a Mission>,
    pub project: Option<&'a Project>,
    /// The log on screen, which the console keeps in `Context::log`.
    pub log: Option<LogId>,
    /// For a list whose rows can be marked.
    pub marked: Option<&'a BTreeSet<MissionId>>,
}

impl<'a> Focus<'a> {
    pub fn on_cycle(cycle: Option<&'a Cycle>) -> Self {
        Self {
            bee: cycle.map(|cycle| &cycle.bee),
            cycle,
            log: cycle.map(|cycle| LogId::Cycle(cycle.id)),
            ..Self::default()
        }
    }

    pub fn on_mission(mission: Option<&'a Mission>) -> Self {
        Self {
            bee: mission.map(|mission| &mission.bee),
            mission_id: mission.map(|mission| mission.id),
            mission,
            ..Self::default()
        }
    }
}

pub trait Pane: Any {
    fn id(&self) -> PaneId;

    fn focus<'a>(&'a self, _cx: &'a Context) -> Focus<'a> {
        Focus::default()
    }

    /// What it shows beside the live state. The answers are in `Context::fetched`.
    fn queries(&self, _cx: &Context) -> Vec<Query> {
        Vec::new()
    }

    /// The logs whose ends it shows, beside that of its `Focus`. They are in `Context::tails`.
    fn other_logs(&self, _cx: &Context) -> Vec<LogId> {
        Vec::new()
    }

    /// What Enter, or a second click, opens.
    fn open(&self, _cx: &Context) -> Option<Box<dyn Page>> {
        None
    }

    /// The picked row, if it is another host's, where Enter opens it.
    fn elsewhere(&self, _cx: &Context) -> Option<(usize, Item)> {
        None
    }

    /// All that is known of the picked row, where Enter opens something else.
    fn details(&self, _cx: &Context) -> Option<Box<dyn Page>> {
        None
    }

    /// False until the end of what it shows has been on screen, if that matters.
    fn has_been_read(&self, _cx: &Context) -> bool {
        true
    }
}

pub trait Tab: Pane {
    fn listing(&self, cx: &Context) -> Listing;
    fn draw(&self, cx: &Context, frame: &mut Frame, area: Rect);

    /// For a tab with state of its own. The answer to each request that it gives comes back here.
    fn update(&mut self, _cx: &mut Context, _event: TabEvent) -> Vec<Request> {
        Vec::new()
    }

    /// A number beside its name. Such a tab keeps its name on a narrow screen.
    fn count(&self, _cx: &Context) -> Option<usize> {
        None
    }

    /// The rows that the palette finds by name.
    fn named_rows(&self, _cx: &Context) -> Vec<NamedRow> {
        Vec::new()
    }

    /// Whether opening a row, or the palette, holds the pick on that row.
    fn pins(&self) -> bool {
        true
    }
}

/// Only the open tab gets these.
pub enum TabEvent<'a> {
    LiveChanged,
    /// Once a second, while the supervisor is connected.
    Tick,
    PickMoved,
    /// After each key, click or paste, any of which may have changed the filter.
    UserActed,
    Answer(&'a Request, Result<Value, String>),
    /// Another tab is opening.
    Left,
}

pub struct NamedRow {
    pub noun: &'static str,
    pub id: String,
    pub about: String,
}

pub trait Page: Pane {
    fn body(&self, cx: &Context, width: u16) -> Body<'_>;

    fn title(&self, _cx: &Context) -> String {
        self.id().name().to_owned()
    }

    /// Called after each event. `covered` is true while a dialog is over the page.
    fn update(&mut self, _cx: &mut Context, _scroll: &mut usize, _covered: bool) {}

    /// For a page whose body is `Body::Own`.
    fn viewer(&mut self) -> Option<&mut dyn Viewer> {
        None
    }
}

/// A page that lays itself out, and keeps its own place.
pub trait Viewer {
    fn draw(&self, cx: &Context, frame: &mut Frame);
    /// What a copy takes.
    fn text(&self) -> Vec<String>;
    fn scroll(&mut self, cx: &Context, motion: Motion);
    /// Goes to the next match of `Context::search`, if there is one, and says whether it went round an end.
    fn find(&mut self, cx: &Context, backwards: bool) -> Option<bool>;
    /// For a click on a `ClickTarget::Entry`.
    fn pick(&mut self, cx: &Context, entry: usize);
    /// The slow work that it wants done now. It is asked after each event.
    fn tasks(&mut self, cx: &Context) -> Vec<PageTask>;
}

pub struct PageTask {
    pub task: Task,
    pub receive: Receive,
}

/// Gets the page that asked, if that is still open, and the outcome.
pub type Receive = Box<dyn FnOnce(&mut dyn Any, Result<Value, String>)>;

pub enum Body<'a> {
    Lines(Vec<Line<'static>>),
    Document(&'a Document),
    /// That of the page's `Focus`.
    Log,
    Own(&'a dyn Viewer),
}

impl Body<'_> {
    /// How far it can scroll in `area`.
    pub fn last_scroll(&self, area: Rect) -> usize {
        match self {
            Self::Lines(lines) => lines.len().saturating_sub(area.height.into()),
            Self::Document(document) => document.last_scroll(area.width.into(), area.height.into()),
            Self::Log | Self::Own(_) => 0,
        }
    }

    /// By the rows that it scrolls by.
    pub fn text(&self) -> Vec<String> {
        match self {
            Self::Lines(lines) => lines.iter().map(Line::to_string).collect(),
            Self::Document(document) => document.lines.iter().map(|(_, line)| line.clone()).collect(),
            Self::Log => Vec::new(),
            Self::Own(viewer) => viewer.text(),
        }
    }
}
