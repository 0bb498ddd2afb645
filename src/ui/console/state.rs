//! The parts of the console, side by side, and which of them fills the screen.
//! No tab, page or command ever gets it: they see the `Context` and their own state.

use super::command::Scene;
use super::context::lists::Listing;
use super::context::{Context, Search};
use super::event::Effect;
use super::job::Job;
use super::keymap::Keymap;
use super::layers::{Layer, Layers};
use super::notifier::Notifier;
use super::pane::{Focus, Page, Pane, PaneId, TabEvent};
use super::pending::{Location, Pending};
use super::tabs::{self, Tabs};
use crate::base::language::translate;
use crate::ui::kit::{Choice, Preferences};

pub struct Console {
    pub cx: Context,
    pub preferences: Preferences,
    pub keymap: Keymap,
    pub tabs: Tabs,
    pub layers: Layers,
    pub pending: Pending,
    pub notifier: Notifier,
}

impl Console {
    pub fn new(mut cx: Context, mut preferences: Preferences) -> Self {
        let keymap = Keymap::new(&preferences.keys);
        let mistake =
            keymap.as_ref().err().map(|error| format!("[keys] in ~/.config/opencomb/console.toml: {error}"));
        if let Some(problem) = preferences.problem.take().or(mistake) {
            cx.complain(translate(&problem));
        }
        let keymap = keymap.unwrap_or_default();
        cx.keys = keymap.names();
        Self {
            cx,
            preferences,
            keymap,
            tabs: Tabs::new(),
            layers: Layers::default(),
            pending: Pending::default(),
            notifier: Notifier::default(),
        }
    }

    /// The tab, page or dialog that has the keyboard.
    pub fn keyboard(&self) -> PaneId {
        self.layers.top().map_or(self.tabs.current().id(), Layer::id)
    }

    /// The tab or page that fills the screen.
    pub fn pane(&self) -> &dyn Pane {
        match self.layers.page() {
            Some(open) => &*open.page,
            None => self.tabs.current(),
        }
    }

    pub fn focus(&self) -> Focus<'_> {
        self.pane().focus(&self.cx)
    }

    pub fn scene(&self) -> Scene<'_> {
        let focus = self.focus();
        let bee = focus.bee.map_or_else(|| tabs::current_bee(&self.cx), |name| self.cx.bee_called(name));
        let is_on_page = self.layers.page().is_some();
        Scene { cx: &self.cx, pane: self.pane(), is_on_page, focus, bee, form: self.layers.form() }
    }

    /// The open tab's list.
    pub fn listing(&self) -> Listing {
        self.tabs.current().listing(&self.cx)
    }

    pub fn location(&self) -> Location {
        Location {
            tab: self.tabs.current().id(),
            page: self.layers.page().map(|open| open.serial),
            mission: self.focus().mission_id,
        }
    }

    pub fn start(&mut self, job: Job) -> Effect {
        self.pending.job(job, self.location())
    }

    pub fn tell_tab(&mut self, event: TabEvent) -> Vec<Effect> {
        let tab = self.tabs.current_mut();
        let requests = tab.update(&mut self.cx, event);
        requests.into_iter().map(|request| self.pending.for_tab(tab.id(), request)).collect()
    }

    pub fn prefer(&mut self, choice: Choice) {
        self.preferences.choose(choice);
        self.preferences.language.speak();
        self.cx.gather_waiting(None);
        self.cx.theme = self.preferences.styles().unwrap_or(self.cx.theme);
    }

    pub fn open_page(&mut self, page: Box<dyn Page>) {
        self.cx.search = Search::default();
        self.layers.open_page(page);
    }
}
