//! What can be open over a tab: a page that fills the screen, or a dialog.

use super::document::{Document, Subject};
use super::event::Effect;
use super::form::Form;
use super::pane::{DIALOGS, Pane};
use super::prompt::Prompt;
use crate::base::name::Name;
use crate::model::ids::MissionId;
use crate::protocol::LogId;

pub enum Layer {
    Log(LogId),
    Page {
        subject: Page,
        scroll: usize,
    },
    Document(Document),
    Form(Form),
    Prompt(Prompt),
    /// Holds the very effect that it asks about.
    Confirm {
        question: String,
        effect: Effect,
    },
    Quit,
}

/// A page that is made from the live state each time that it is drawn.
pub enum Page {
    Horizon(Name),
    Review {
        id: MissionId,
        /// The digest whose text has been on screen to its end.
        read: Option<String>,
    },
    Nectar,
    Help(Pane),
    /// One row of that tab's list, by its id.
    Row(Pane, String),
}

impl Layer {
    pub fn page(subject: Page) -> Self {
        Self::Page { subject, scroll: 0 }
    }

    pub fn review(id: MissionId) -> Self {
        Self::page(Page::Review { id, read: None })
    }

    pub fn pane(&self) -> Pane {
        match self {
            Self::Log(_) => Pane::Log,
            Self::Page { subject, .. } => match subject {
                Page::Horizon(_) => Pane::Horizon,
                Page::Review { .. } => Pane::Review,
                Page::Nectar => Pane::Nectar,
                Page::Help(_) => Pane::Help,
                Page::Row(Pane::Alerts, _) => Pane::Alert,
                Page::Row(Pane::Egress, _) => Pane::Request,
                Page::Row(..) => Pane::Details,
            },
            Self::Document(document) => document.pane(),
            Self::Form(_) => Pane::Form,
            Self::Prompt(_) => Pane::Prompt,
            Self::Confirm { .. } => Pane::Confirm,
            Self::Quit => Pane::Quit,
        }
    }

    pub fn is_dialog(&self) -> bool {
        DIALOGS.contains(&self.pane())
    }

    /// The id of the mission, question, alert or request that it shows.
    pub fn subject_id(&self) -> Option<i64> {
        match self {
            Self::Page { subject: Page::Review { id, .. }, .. } => Some(id.0),
            Self::Document(Document { subject: Subject::Question(id), .. }) => Some(id.0),
            Self::Page { subject: Page::Row(_, id), .. } => id.parse().ok(),
            _ => None,
        }
    }

    /// The first row on screen, in what scrolls by rows.
    pub fn scroll(&mut self) -> Option<&mut usize> {
        match self {
            Self::Page { scroll, .. } | Self::Document(Document { scroll, .. }) => Some(scroll),
            _ => None,
        }
    }
}
