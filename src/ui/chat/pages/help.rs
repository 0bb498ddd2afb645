//! The help: every key, by the page on which it works, then the commands and the words.
//! It lists no key but those of the table.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use strum::IntoEnumIterator;

use super::writer::Writer;
use crate::base::glossary;
use crate::base::language::tr;
use crate::ui::chat::commands;
use crate::ui::chat::keys::{self, Place};

/// Those of the glossary that an employee meets.
const WORDS: [&str; 7] = ["Bee", "Cell", "Enclos", "Gateway", "Goal", "Mission", "Operatrice"];

pub(super) fn help(page: &mut Writer) {
    page.aside(tr(
        "Your AI can run commands as you: your OS account is the boundary.",
        "Votre IA peut lancer des commandes en votre nom : votre compte est la limite.",
    ));
    for place in Place::iter() {
        page.heading(place.name());
        for row in keys::TABLE.iter().filter(|row| row.place == place) {
            let keys = row.keys.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
            page.rows.push(Line::from(vec![
                Span::styled(format!("  {keys:<16}"), page.theme.info),
                row.help.get().into(),
            ]));
        }
    }
    page.heading(tr("Commands", "Commandes"));
    for command in commands::TABLE {
        page.hang(
            Span::styled(format!("  /{:<15}", command.name), page.theme.info),
            command.help.get(),
            Style::new(),
        );
    }
    page.heading(tr("Words", "Vocabulaire"));
    for word in glossary::WORDS.iter().filter(|word| WORDS.contains(&word.name.0)) {
        page.hang(
            Span::styled(format!("  {:<16}", word.name.get()), page.theme.info),
            word.meaning.get(),
            Style::new(),
        );
    }
}
