//! The tabs: one file or folder each, with its rows, drawing, commands, queries and state.
//! Nothing outside this folder names a tab, and `ALL` is the only list of them.

mod alert_keys;
mod alert_steps;
mod alerts;
mod bees;
mod cycles;
mod egress;
mod employees;
mod gateways;
mod inbox;
mod missions;
mod overview;
mod projects;
mod spec;
mod swarmlet_terms;
mod swarmlets;
mod workflows;

pub use self::bees::current as current_bee;
pub use self::inbox::row_id as inbox_row_id;

use self::spec::TabSpec;
use super::pane::{PaneId, Tab};

/// In the order of the tab bar.
pub const ALL: &[TabSpec] = &[
    inbox::TAB,
    overview::TAB,
    employees::TAB,
    gateways::TAB,
    bees::TAB,
    cycles::TAB,
    missions::TAB,
    egress::TAB,
    alerts::TAB,
    workflows::TAB,
    swarmlets::TAB,
    projects::TAB,
];

/// The tab on which the console opens.
pub const FIRST: PaneId = overview::TAB.id;

pub const INBOX: PaneId = inbox::TAB.id;

/// Each tab's own state, and which tab is open.
pub struct Tabs {
    tabs: Vec<Box<dyn Tab>>,
    current: usize,
}

impl Tabs {
    pub fn new() -> Self {
        let mut tabs = Self { tabs: ALL.iter().map(|spec| (spec.new)()).collect(), current: 0 };
        tabs.select(FIRST);
        tabs
    }

    pub fn iter(&self) -> impl Iterator<Item = &dyn Tab> {
        self.tabs.iter().map(|tab| &**tab)
    }

    pub fn current(&self) -> &dyn Tab {
        &*self.tabs[self.current]
    }

    pub fn current_mut(&mut self) -> &mut dyn Tab {
        &mut *self.tabs[self.current]
    }

    pub fn select(&mut self, id: PaneId) {
        self.current = ALL.iter().position(|spec| spec.id == id).unwrap_or(self.current);
    }

    /// The tab that is `by` places to the right, going round at the ends.
    pub fn neighbour(&self, by: isize) -> PaneId {
        ALL[(self.current as isize + by).rem_euclid(ALL.len() as isize) as usize].id
    }
}
