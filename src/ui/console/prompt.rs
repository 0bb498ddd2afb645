//! One line of typing: a filter, a search, or the palette or a picker with its fuzzy matches.
//! It never runs what it finds.

use std::cmp::Reverse;
use std::path::PathBuf;

use crossterm::event::KeyEvent;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use tui_textarea::{TextArea, WrapMode};

use super::command::{Action, Command, Step};
use super::event::Ticket;
use super::form::type_key;
use super::pane::PaneId;
use crate::base::text;
use crate::ui::kit::{Choice, Theme, widgets};

const LONGEST: usize = 200;

pub struct Prompt {
    pub kind: PromptKind,
    pub editor: Box<TextArea<'static>>,
    /// Which of `matches`.
    pub chosen: usize,
}

pub enum PromptKind {
    Filter,
    Search,
    /// The entries are fixed when it opens, so the one that runs is the one that was shown.
    Palette(Vec<PaletteEntry>),
    /// Over a form, for the field that has the focus.
    Picker(Picker),
}

#[derive(Default)]
pub struct Picker {
    pub title: String,
    pub entries: Vec<PaletteEntry>,
    /// Set while it lists files.
    pub folder: Option<PathBuf>,
    /// The list that is on its way.
    pub awaited: Option<Ticket>,
}

pub struct PaletteEntry {
    pub name: String,
    pub about: String,
    pub key: String,
    pub selection: Selection,
}

#[derive(Clone)]
pub enum Selection {
    Run(Command),
    /// Goes to the row with this id in that tab.
    Pick(PaneId, String),
    Prefer(Choice),
    /// For a field.
    Value(String),
    /// To list next.
    Folder(PathBuf),
}

impl Prompt {
    pub fn new(theme: &Theme, kind: PromptKind, content: &str) -> Self {
        let mut editor = widgets::editor(theme, "");
        editor.set_wrap_mode(WrapMode::None);
        editor.insert_str(content);
        Self { kind, editor: editor.into(), chosen: 0 }
    }

    pub fn text(&self) -> String {
        self.editor.lines().concat()
    }

    pub fn press(&mut self, key: KeyEvent) {
        type_key(&mut self.editor, key);
        if self.editor.lines().len() > 1 || self.text().chars().count() > LONGEST {
            self.editor.undo();
        }
        self.chosen = 0;
    }

    pub fn paste(&mut self, pasted: &str) {
        let room = LONGEST.saturating_sub(self.text().chars().count());
        self.editor.insert_str(text::shorten(&text::one_line(pasted.trim()), room));
        self.chosen = 0;
    }

    /// Best first: by the whole name, by the name's start, by its letters in order, then by the words about it.
    pub fn matches(&self) -> Vec<&PaletteEntry> {
        let (PromptKind::Palette(entries) | PromptKind::Picker(Picker { entries, .. })) = &self.kind else {
            return Vec::new();
        };
        let typed = text::fold(self.text().trim());
        let pattern = Pattern::new(&typed, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT), Vec::new());
        let mut rank = |entry: &PaletteEntry| match pattern
            .score(Utf32Str::new(&entry.name, &mut buffer), &mut matcher)
        {
            _ if typed.is_empty() => Some((0, 0)),
            _ if entry.name == typed || (entry.name == "quit" && typed == "q") => Some((3, 0)),
            _ if entry.name.starts_with(&typed) => Some((2, u32::from(entry.opens_a_tab()))),
            Some(score) => Some((1, score)),
            None => typed.split(' ').all(|word| text::fold(&entry.about).contains(word)).then_some((0, 0)),
        };
        let mut ranked: Vec<_> = entries.iter().filter_map(|entry| Some((rank(entry)?, entry))).collect();
        ranked.sort_by_key(|(rank, _)| Reverse(*rank));
        ranked.into_iter().map(|(_, entry)| entry).collect()
    }
}

impl PaletteEntry {
    fn opens_a_tab(&self) -> bool {
        matches!(self.selection, Selection::Run(Command { action: Action::Step(Step::GoTo(_)), .. }))
    }
}
