//! The help page: the keys of one pane, and the whole glossary.
//! It never lists a command that this role may not use.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::base::language::{t, tr};
use crate::base::{glossary, text};
use crate::ui::console::command::Command;
use crate::ui::console::context::Context;
use crate::ui::console::pane::{Body, Page, Pane, PaneId};
use crate::ui::console::widgets::parts::{hanging, heading};
use crate::ui::kit::{Key, Theme};

pub const ID: PaneId = PaneId::new("Help", "Aide");

pub struct Help {
    pub about: PaneId,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub command: Command,
    pub keys: Vec<Key>,
    pub works_anywhere: bool,
}

impl Pane for Help {
    fn id(&self) -> PaneId {
        ID
    }
}

impl Page for Help {
    fn title(&self, _: &Context) -> String {
        t!("Keys · {}", "Touches · {}", self.about.name())
    }

    fn body(&self, cx: &Context, width: u16) -> Body<'_> {
        let theme = &cx.theme;
        let commands = |anywhere: bool| {
            let shown = move |entry: &&Entry| entry.works_anywhere == anywhere && cx.may(entry.command.right);
            self.entries.iter().filter(shown).flat_map(move |entry| entry.lines(theme, width))
        };
        let section = |title| [Line::default(), heading(theme, title, width)];
        let search = cx.keys.of("search");
        let pointer = t!(
            "The glossary follows the keys. {search} finds a word.",
            "Le vocabulaire suit les touches. {search} y cherche un mot."
        );
        let mut lines: Vec<_> =
            [Line::styled(pointer, theme.muted)].into_iter().chain(commands(false)).collect();
        lines.extend(section(tr("Anywhere", "Partout")).into_iter().chain(commands(true)));
        lines.extend(section(tr("Glossary", "Vocabulaire")).into_iter().chain(words(theme, width)));
        Body::Lines(lines)
    }
}

/// In the alphabetical order of this thread's language.
fn words(theme: &Theme, width: u16) -> Vec<Line<'static>> {
    let mut words = Vec::from_iter(glossary::WORDS);
    words.sort_by_cached_key(|word| text::fold(word.name.get()));
    let column = words.iter().map(|word| word.name.get().chars().count() + 1).max().unwrap_or(0);
    let rows = words.into_iter().flat_map(|word| {
        let name = Span::styled(format!("{:column$}", word.name.get()), theme.accent);
        hanging(name, word.meaning.get(), width, Style::new())
    });
    rows.collect()
}

impl Entry {
    fn lines(&self, theme: &Theme, width: u16) -> Vec<Line<'static>> {
        let keys = self.keys.iter().map(Key::to_string).collect::<Vec<_>>().join(" ");
        let keys = Span::styled(format!("{keys:13}"), theme.accent);
        let name = Span::styled(format!("{:16}", self.command.name), theme.muted);
        let blank = Span::raw(" ".repeat(keys.width() + name.width()));
        let mut lines = hanging(blank, self.command.help.get(), width, Style::new());
        lines[0].spans.splice(..1, [keys, name]);
        lines
    }
}
