//! A command is declared once, with its keys, right, words and action. Dispatch, the footer, the help, the palette
//! and the manual's list all read that. It names no tab or page: each of those lists the commands that it offers.

use std::any::Any;

use super::context::Context;
use super::event::Exit;
use super::form::Form;
use super::job::Job;
pub use super::motion::Motion;
use super::pane::{Focus, Page, Pane, PaneId};
use crate::base::language::{Words, t};
use crate::protocol::{Bee, MissionDetail, MissionShow, Right};
use crate::ui::kit::Key;

/// The last among a tab's own commands, before those that every tab has.
const DEFAULT_RANK: u16 = 555;

#[derive(Clone, Copy)]
pub struct Command {
    /// In the palette, and in a user's `[keys]`.
    pub name: &'static str,
    pub default_keys: &'static [Key],
    pub right: Right,
    /// The lowest comes first in the footer, the help and the palette. A narrow footer drops the highest.
    pub rank: u16,
    /// For the footer.
    pub hint: Option<Words>,
    pub help: Words,
    pub action: Action,
    pub in_palette: InPalette,
    /// It acts only once the end of the page has been on screen.
    pub needs_reading: bool,
    /// It first closes every page.
    pub closes_pages: bool,
    /// It closes its own page once its job has started.
    pub leaves_page: bool,
    when: Option<fn(&Scene) -> bool>,
    refusal: Option<fn(&Scene) -> Option<String>>,
    naming: Option<fn(&Scene) -> Option<Naming>>,
}

/// A name and a description, for the palette.
pub type Naming = (&'static str, &'static str);

/// A question, and the very job that it asks about.
pub type Confirmation = (String, Job);

/// A function gives nothing when there is nothing to act on.
#[derive(Clone, Copy)]
pub enum Action {
    Step(Step),
    Open(fn(&Scene) -> Option<Box<dyn Page>>),
    Form(fn(&Scene) -> Option<Form>),
    Confirm(fn(&Scene) -> Option<Confirmation>),
    Start(fn(&Scene) -> Option<Job>),
    /// Picks one of the others, for a command that asks first only in some cases.
    Pick(fn(&Scene) -> Action),
    /// Changes the pane's own state, which it gets by a downcast, or the state that panes share.
    Change(fn(&mut dyn Any, &mut Context) -> Option<Job>),
}

/// What the console does itself, in the same way for every pane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Move(Motion),
    GoTo(PaneId),
    NextTab(isize),
    NextHost,
    OpenRow,
    Describe,
    Back,
    Help,
    Palette,
    Filter,
    Sort,
    ReverseSort,
    Mark,
    MarkAll,
    Search,
    NextMatch { backwards: bool },
    Copy,
    OpenInEditor,
    Suspend,
    NextField(isize),
    EditField,
    OpenPicker,
    MoreFields,
    Submit,
    Choose(isize),
    Accept,
    Yes,
    Quit,
    Exit(Exit),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InPalette {
    Never,
    WhereItsKeyWorks,
    /// It needs no row.
    Everywhere,
}

/// The commands of a page or a dialog, beside those that all pages have.
pub struct PaneCommands(pub PaneId, pub &'static [Command]);

/// What a command looks at.
pub struct Scene<'a> {
    pub cx: &'a Context,
    /// The tab or page that fills the screen.
    pub pane: &'a dyn Pane,
    pub is_on_page: bool,
    pub focus: Focus<'a>,
    /// The bee of the focus, or else that of the Bees tab.
    pub bee: Option<&'a Bee>,
    /// The form that has the keyboard.
    pub form: Option<&'a Form>,
}

impl<'a> Scene<'a> {
    /// All of the mission in focus, once it has been fetched.
    pub fn detail(&self) -> Option<&'a MissionDetail> {
        self.cx.fetched.get(MissionShow { id: self.focus.mission_id? })
    }

    pub fn shown(&self) -> Result<&'a MissionDetail, String> {
        self.detail().ok_or_else(|| t!("No mission is shown yet.", "Aucune mission n'est encore affichée."))
    }

    /// The pane with its own state, if it is a `P`.
    pub fn pane_as<P: Pane>(&self) -> Option<&'a P> {
        (self.pane as &dyn Any).downcast_ref()
    }
}

impl Command {
    /// No default key may need AltGr or a dead key on an AZERTY keyboard.
    pub const fn new(name: &'static str, default_keys: &'static [Key], right: Right, action: Action) -> Self {
        Self {
            name,
            default_keys,
            right,
            rank: DEFAULT_RANK,
            hint: None,
            help: Words("", ""),
            action,
            in_palette: InPalette::WhereItsKeyWorks,
            needs_reading: false,
            closes_pages: false,
            leaves_page: false,
            when: None,
            refusal: None,
            naming: None,
        }
    }

    pub const fn rank(self, rank: u16) -> Self {
        Self { rank, ..self }
    }

    pub const fn hint(self, english: &'static str, french: &'static str) -> Self {
        Self { hint: Some(Words(english, french)), ..self }
    }

    pub const fn help(self, english: &'static str, french: &'static str) -> Self {
        Self { help: Words(english, french), ..self }
    }

    pub const fn in_every_palette(self) -> Self {
        Self { in_palette: InPalette::Everywhere, ..self }
    }

    pub const fn in_no_palette(self) -> Self {
        Self { in_palette: InPalette::Never, ..self }
    }

    pub const fn once_read(self) -> Self {
        Self { needs_reading: true, ..self }
    }

    pub const fn closing_pages(self) -> Self {
        Self { closes_pages: true, ..self }
    }

    pub const fn leaving_page(self) -> Self {
        Self { leaves_page: true, ..self }
    }

    /// The footer asks at every frame, so a form, or a page that is costly to make, says here when it applies.
    pub const fn when(self, when: fn(&Scene) -> bool) -> Self {
        Self { when: Some(when), ..self }
    }

    /// What to tell a user who presses its key when it does not apply.
    pub const fn otherwise(self, refusal: fn(&Scene) -> Option<String>) -> Self {
        Self { refusal: Some(refusal), ..self }
    }

    /// A key may switch both ways, but a word that is typed in the palette must never find its opposite.
    pub const fn named(self, naming: fn(&Scene) -> Option<Naming>) -> Self {
        Self { naming: Some(naming), ..self }
    }

    /// Whether it has something to act on. The footer and the palette show only those that do.
    pub fn applies(&self, scene: &Scene) -> bool {
        match (self.when, self.action) {
            (Some(when), _) => when(scene),
            (None, Action::Step(Step::OpenRow)) => {
                scene.pane.elsewhere(scene.cx).is_some() || scene.pane.open(scene.cx).is_some()
            }
            (None, Action::Open(page)) => page(scene).is_some(),
            (None, Action::Confirm(confirmation)) => confirmation(scene).is_some(),
            (None, Action::Start(job)) => job(scene).is_some(),
            (None, Action::Step(_) | Action::Form(_) | Action::Pick(_) | Action::Change(_)) => true,
        }
    }

    pub fn refusal(&self, scene: &Scene) -> String {
        self.refusal.and_then(|refusal| refusal(scene)).unwrap_or_else(|| {
            t!("That key has nothing to act on here.", "Cette touche n'a rien sur quoi agir ici.")
        })
    }

    pub fn naming(&self, scene: &Scene) -> Naming {
        self.naming.and_then(|naming| naming(scene)).unwrap_or((self.name, self.help.get()))
    }
}
