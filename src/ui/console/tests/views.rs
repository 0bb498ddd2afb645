//! A snapshot of each view.

use super::*;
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
