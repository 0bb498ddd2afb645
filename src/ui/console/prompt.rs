//! One line of typing: a filter, a search, or the palette with its fuzzy matches.

use std::cmp::Reverse;

use crossterm::event::KeyEvent;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use tui_textarea::{TextArea, WrapMode};

use super::form::type_key;
use super::keys::Action;
use super::pane::Pane;
use crate::base::text;
use crate::ui::kit::{Choice, Theme, widgets};

const LONGEST: usize = 200;

pub struct Prompt {
    pub asks: Asks,
    pub editor: Box<TextArea<'static>>,
    /// Which of `matches`.
    pub chosen: usize,
}

pub enum Asks {
    Filter,
    Search,
    /// The commands are fixed when it opens, so the one that runs is the one that was shown.
    Command(Vec<Command>),
}

pub struct Command {
    pub name: String,
    pub about: String,
    pub key: String,
    pub deed: Deed,
}

#[derive(Clone)]
pub enum Deed {
    Act(Action),
    /// Goes to the row with this id in that tab.
    Pick(Pane, String),
    Prefer(Choice),
}

impl Prompt {
    pub fn new(theme: &Theme, asks: Asks, content: &str) -> Self {
        let mut editor = widgets::editor(theme, "");
        editor.set_wrap_mode(WrapMode::None);
        editor.insert_str(content);
        Self { asks, editor: editor.into(), chosen: 0 }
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
    pub fn matches(&self) -> Vec<&Command> {
        let Asks::Command(commands) = &self.asks else { return Vec::new() };
        let typed = text::fold(self.text().trim());
        let pattern = Pattern::new(&typed, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT), Vec::new());
        let mut rank = |command: &Command| match pattern
            .score(Utf32Str::new(&command.name, &mut buffer), &mut matcher)
        {
            _ if typed.is_empty() => Some((0, 0)),
            _ if command.name == typed || (command.name == "quit" && typed == "q") => Some((3, 0)),
            _ if command.name.starts_with(&typed) => {
                Some((2, u32::from(matches!(command.deed, Deed::Act(Action::Tab(_))))))
            }
            Some(score) => Some((1, score)),
            None => typed.split(' ').all(|word| text::fold(&command.about).contains(word)).then_some((0, 0)),
        };
        let mut ranked: Vec<_> =
            commands.iter().filter_map(|command| Some((rank(command)?, command))).collect();
        ranked.sort_by_key(|(rank, _)| Reverse(*rank));
        ranked.into_iter().map(|(_, command)| command).collect()
    }
}
