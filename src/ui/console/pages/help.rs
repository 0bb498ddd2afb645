//! The help page: the keys of one pane, and the product's own words.
//! It never lists a command that this role may not use.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::base::language::{Words, t, term, tr};
use crate::ui::console::command::Command;
use crate::ui::console::context::Context;
use crate::ui::console::pane::{Body, Page, Pane, PaneId};
use crate::ui::console::widgets::parts::{hanging, heading};
use crate::ui::kit::{Key, Theme};

pub const ID: PaneId = PaneId::new("Help", "Aide");

#[rustfmt::skip]
const GLOSSARY: [(&str, Words); 13] = [
    ("ruche", Words("The folder that holds this installation's state.", "Le dossier qui contient l'état de cette installation.")),
    ("bee", Words("An agent that works unattended. A cycle is one run of its brain.", "Un agent qui travaille seul. Un cycle est une exécution de son cerveau.")),
    ("bac", Words("The sandbox that a bee runs in. Its one way out is the proxy.", "L'enclos où tourne une abeille. Sa seule sortie est le proxy.")),
    ("Sceau", Words("The signature beside a mission, which shows any change to it.", "La signature à côté d'une mission, qui en révèle tout changement.")),
    ("Horizon", Words("A bee's memory: its Phares, its Récit de Soi and its Vif.", "La mémoire d'une abeille : ses Phares, son Récit de Soi et son Vif.")),
    ("Phare", Words("A standing instruction, never summarised or dropped.", "Une consigne permanente, jamais résumée ni oubliée.")),
    ("carnet", Words("A bee's own notebook, kept across missions.", "Les notes d'une abeille, gardées d'une mission à l'autre.")),
    ("vitals", Words("A bee's limits: Nectar (spending), Fatigue (time), Vertige (loops) and Fièvre (errors).", "Ses limites : Nectar (dépense), Fatigue (temps), Vertige (boucles) et Fièvre (erreurs).")),
    ("Teinte", Words("The mark on text of public origin.", "La marque d'un texte d'origine publique.")),
    ("Guard", Words("The check that keeps such text from giving orders to a confidential bee.", "Le contrôle qui empêche ce texte de commander une abeille confidentielle.")),
    ("Swarmlet", Words("A Python extension, run in a sandbox of its own.", "Une extension en Python, exécutée dans son propre enclos.")),
    ("Coffre", Words("The encrypted store of keys.", "La réserve chiffrée des clés.")),
    ("Cell", Words("An employee's account, with their own OpenClaw Gateway.", "Le compte d'un employé, avec sa propre Gateway OpenClaw.")),
];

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
        let word = |(word, meaning): &(&str, Words)| {
            hanging(
                Span::styled(format!("{:13}", term(word)), theme.accent),
                meaning.get(),
                width,
                Style::new(),
            )
        };
        let section = |title| [Line::default(), heading(theme, title, width)];
        let mut lines: Vec<_> = commands(false).collect();
        lines.extend(section(tr("Anywhere", "Partout")).into_iter().chain(commands(true)));
        lines.extend(section(tr("Words", "Vocabulaire")).into_iter().chain(GLOSSARY.iter().flat_map(word)));
        Body::Lines(lines)
    }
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
