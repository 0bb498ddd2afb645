//! The help: every key, by the page on which it works.
//! It lists no key but those of the table.

use ratatui::text::{Line, Span};
use strum::IntoEnumIterator;

use super::writer::Writer;
use crate::base::language::tr;
use crate::ui::chat::keys::{self, Place};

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
}
