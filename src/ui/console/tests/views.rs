//! A snapshot of each view.

use super::*;
use crate::base::glossary;
use crate::base::language::Language;

const TEXT: &str = "# Tidy the notes\n\nSort them.\n";

#[test]
fn each_view_at_80_by_24() {
    for &(name, keys) in VIEWS {
        insta::assert_snapshot!(
            name,
            Console::open(Role::Operatrice, "Tidy the notes").view(keys, TEXT).screen()
        );
    }
}

#[test]
fn each_french_word_of_a_view_has_its_meaning_on_screen() {
    for (name, keys) in VIEWS {
        let mut console = Console::open(Role::Operatrice, "Tidy the notes");
        if console.view(keys, TEXT).state.layers.has_dialog() {
            continue;
        }
        let screen = console.screen();
        let shown =
            screen.split_once('\n').filter(|_| *name != "overview").map_or(&*screen, |(_, below)| below);
        for (word, _) in glossary::french_words(shown) {
            assert!(
                [
                    format!("{}: {}", word.name, word.plain.get()),
                    format!("{} (", word.name),
                    format!("{}s (", word.name)
                ]
                .iter()
                .any(|gloss| screen.to_lowercase().contains(&gloss.to_lowercase())),
                "{word:?} in\n{screen}"
            );
        }
    }
}

#[test]
fn the_help_has_the_whole_glossary_in_each_language() {
    for language in [Language::En, Language::Fr] {
        language.speak();
        let mut console = Console::open(Role::OnCall, "Tidy the notes");
        let screen = console.send(Event::Input(Input::Resize(500, 150))).press("?").screen();
        for word in glossary::WORDS {
            assert!(screen.contains(word.meaning.get()), "no {} in\n{screen}", word.name.get());
        }
    }
}

#[test]
fn the_overview_at_200_by_50() {
    let mut console = Console::open(Role::Operatrice, "Tidy the notes");
    insta::assert_snapshot!("overview_wide", console.send(Event::Input(Input::Resize(200, 50))).screen());
}

#[test]
fn each_view_in_french() {
    Language::Fr.speak();
    let screen = |(_, keys): &(&str, &str)| {
        Console::open(Role::Operatrice, "Ranger les notes").view(keys, "Range-les.").screen()
    };
    insta::assert_snapshot!("french", VIEWS.iter().map(screen).collect::<Vec<_>>().join("\n"));
}
