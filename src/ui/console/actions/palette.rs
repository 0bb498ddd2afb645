//! What the palette offers: this role's commands here, the rows that have a name, and the user's own settings.
//! It never offers a command that has nothing to act on.

use clap::ValueEnum;

use crate::base::language::{Language, tr};
use crate::base::theme_name::ThemeName;
use crate::ui::console::command::InPalette;
use crate::ui::console::commands::batch;
use crate::ui::console::keymap::Binding;
use crate::ui::console::pane::{NamedRow, Tab};
use crate::ui::console::prompt::{PaletteEntry, Selection};
use crate::ui::console::state::Console;
use crate::ui::kit::{Choice, Key, Preferences};

pub fn entries(console: &Console) -> Vec<PaletteEntry> {
    let (scene, pane) = (console.scene(), console.keyboard());
    let commands = console.keymap.all().iter().filter_map(|Binding { command, keys, panes }| {
        let command = &batch::for_marks(*command, &scene);
        let key_works = panes.contains(&pane);
        let listed = match command.in_palette {
            InPalette::Never => false,
            InPalette::WhereItsKeyWorks => key_works,
            InPalette::Everywhere => true,
        };
        (listed && scene.cx.may(command.right) && command.applies(&scene)).then(|| {
            let (name, about) = command.naming(&scene);
            PaletteEntry {
                key: keys.first().filter(|_| key_works).map(Key::to_string).unwrap_or_default(),
                ..entry(name, about, Selection::Run(*command))
            }
        })
    });
    commands.chain(rows(console)).chain(settings(&console.preferences)).collect()
}

fn entry(name: &str, about: &str, selection: Selection) -> PaletteEntry {
    PaletteEntry { name: name.to_owned(), about: about.to_owned(), key: String::new(), selection }
}

fn rows(console: &Console) -> impl Iterator<Item = PaletteEntry> {
    let of_tab =
        |tab: &dyn Tab| Vec::from_iter(tab.named_rows(&console.cx).into_iter().map(|row| (tab.id(), row)));
    let mut rows: Vec<_> = console.tabs.iter().flat_map(of_tab).collect();
    rows.sort_by_key(|(_, row)| row.noun);
    rows.into_iter().map(|(tab, NamedRow { noun, id, about })| {
        entry(&format!("{noun} {id}"), &about, Selection::Pick(tab, id))
    })
}

fn settings(preferences: &Preferences) -> Vec<PaletteEntry> {
    let setting = |name: &str, about: &str, choice| entry(name, about, Selection::Prefer(choice));
    let themes = ThemeName::value_variants().iter().map(|theme| {
        setting(
            &format!("theme {theme}"),
            tr("Change the colours", "Changer les couleurs"),
            Choice::Theme(*theme),
        )
    });
    let languages = [
        (Language::En, "English"),
        (Language::Fr, "Français"),
        (Language::Auto, tr("The locale's language", "La langue du système")),
    ]
    .map(|(language, about)| setting(&format!("language {language}"), about, Choice::Language(language)));
    let mouse = match preferences.mouse {
        false => setting(
            "mouse on",
            tr("Click and scroll", "Cliquer et faire défiler à la souris"),
            Choice::Mouse(true),
        ),
        true => setting(
            "mouse off",
            tr("Leave the mouse to the terminal", "Laisser la souris au terminal"),
            Choice::Mouse(false),
        ),
    };
    let bell = match preferences.quiet {
        false => setting(
            "quiet on",
            tr("No bell and no notification", "Ni sonnerie ni notification"),
            Choice::Quiet(true),
        ),
        true => setting(
            "quiet off",
            tr("Ring when something arrives", "Sonner quand quelque chose arrive"),
            Choice::Quiet(false),
        ),
    };
    themes.chain(languages).chain([mouse, bell]).collect()
}
