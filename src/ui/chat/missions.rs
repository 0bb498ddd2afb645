//! What the pane knows of the employee's missions, and the one that they are writing.
//! It never talks to the supervisor.

use std::path::PathBuf;

use jiff::Timestamp;
use tui_textarea::TextArea;

use super::followed::Followed;
use crate::base::language::tr;
use crate::base::name::Name;
use crate::protocol::{Mission, MissionDetail, OpenBee};
use crate::ui::kit::{Theme, widgets};

pub(super) struct Missions {
    /// Why the supervisor could not be asked.
    pub problem: Option<String>,
    pub loaded: bool,
    pub bees: Vec<OpenBee>,
    pub list: Vec<Mission>,
    pub detail: Option<Box<MissionDetail>>,
    /// The bee of the proposal, by name, because the list can change under it.
    pub bee: Option<Name>,
    pub editor: TextArea<'static>,
    /// What the proposal carries, and the path that is being typed.
    pub files: Vec<PathBuf>,
    pub path_editor: TextArea<'static>,
    pub proposing: bool,
    pub followed: Followed,
    /// When the last answer came; absent while one is awaited.
    pub answered: Option<Timestamp>,
}

impl Missions {
    pub(super) fn new(theme: &Theme) -> Self {
        let hint = tr(
            "What should the bee do? The first line is the title.",
            "Que doit faire l'abeille ? La première ligne est le titre.",
        );
        Self {
            problem: None,
            loaded: false,
            bees: Vec::new(),
            list: Vec::new(),
            detail: None,
            bee: None,
            editor: widgets::editor(theme, hint),
            files: Vec::new(),
            path_editor: widgets::editor(theme, tr("such as notes/plan.md", "par exemple notes/plan.md")),
            proposing: false,
            followed: Followed::default(),
            answered: Some(Timestamp::UNIX_EPOCH),
        }
    }

    /// Keeps the bee of the last proposal, if it is still offered.
    pub(super) fn settle_on_a_bee(&mut self) {
        if !self.bees.iter().any(|bee| Some(&bee.name) == self.bee.as_ref()) {
            self.bee = self.bees.first().map(|bee| bee.name.clone());
        }
    }

    pub(super) fn next_bee(&mut self) {
        let names = || self.bees.iter().map(|bee| &bee.name);
        let next = names().skip_while(|name| Some(*name) != self.bee.as_ref()).nth(1);
        self.bee = next.or(names().next()).cloned();
    }
}
