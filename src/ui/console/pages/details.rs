//! One row of a list, full screen. Its tab says what to show of it.
//! It holds the row by its id, so it never slides onto another.

use ratatui::text::Line;

use crate::base::language::Words;
use crate::base::name::Name;
use crate::ui::console::context::Context;
use crate::ui::console::context::lists::Listed;
use crate::ui::console::pane::{Body, Focus, Page, Pane, PaneId};
use crate::ui::console::widgets::parts;

pub const ID: PaneId = PaneId::new("Details", "Détails");

/// Gives nothing once the row with this id has gone.
pub type Describe = fn(&Context, &str, u16) -> Option<Vec<Line<'static>>>;

pub struct Details {
    pub row: String,
    /// In the place of the row's id.
    pub title: Option<Words>,
    /// The bee that the row is, if it is one.
    pub bee: Option<Name>,
    pub describe: Describe,
}

impl Details {
    pub fn of(row: &impl Listed, describe: Describe) -> Self {
        Self { row: row.id(), title: None, bee: None, describe }
    }
}

impl Pane for Details {
    fn id(&self) -> PaneId {
        ID
    }

    fn focus<'a>(&'a self, _: &'a Context) -> Focus<'a> {
        Focus { bee: self.bee.as_ref(), ..Focus::default() }
    }
}

impl Page for Details {
    fn title(&self, _: &Context) -> String {
        self.title.map_or(&*self.row, |title| title.get()).to_owned()
    }

    fn body(&self, cx: &Context, width: u16) -> Body<'_> {
        Body::Lines((self.describe)(cx, &self.row, width).unwrap_or_else(|| parts::gone(&cx.theme, width)))
    }
}
