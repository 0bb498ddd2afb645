//! Which key does what: the table, with a user's own keys laid over it.

mod action;
mod table;

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use crossterm::event::KeyEvent;

pub use action::{Action, Motion, ReleaseAction, Toggle};
pub use table::{Binding, TABLE};

use super::pane::{DIALOGS, Pane, SCREENS};
use crate::ui::kit::Key;

#[derive(Default)]
pub struct Keymap {
    remapped: BTreeMap<String, Vec<Key>>,
}

pub fn of(pane: Pane) -> impl Iterator<Item = &'static Binding> {
    TABLE.iter().filter(move |binding| binding.panes.contains(&pane))
}

impl Keymap {
    /// Fails on a map in which a key would mean two things, or could no longer be typed.
    pub fn new(remapped: BTreeMap<String, Vec<Key>>) -> Result<Self> {
        if let Some(name) = remapped.keys().find(|name| TABLE.iter().all(|binding| binding.name != *name)) {
            bail!("no command is called `{name}`; the help gives each one's name");
        }
        let map = Self { remapped };
        for pane in SCREENS.iter().chain(DIALOGS) {
            let mut taken: Vec<(Key, &str)> = Vec::new();
            for (key, name) in
                of(*pane).flat_map(|binding| map.keys(binding).iter().map(|key| (*key, binding.name)))
            {
                if let Some((_, other)) = taken.iter().find(|(used, _)| *used == key) {
                    bail!("{key} would be both `{other}` and `{name}` in {}; move one of them", pane.name());
                }
                let is_text = matches!((pane, key), (Pane::Form | Pane::Prompt, Key::Char(_)));
                ensure!(!is_text, "`{name}` works in a text field, where {key} is text; give it a Ctrl key");
                taken.push((key, name));
            }
        }
        let needed = |binding: &&Binding| matches!(binding.action, Action::Back | Action::Accept);
        if let Some(binding) = TABLE.iter().filter(needed).find(|binding| map.keys(binding).is_empty()) {
            bail!("`{}` is a way out, and needs a key", binding.name);
        }
        Ok(map)
    }

    pub fn keys(&self, binding: &Binding) -> &[Key] {
        self.remapped.get(binding.name).map_or(binding.default_keys, Vec::as_slice)
    }

    pub fn find(&self, pane: Pane, event: KeyEvent) -> Option<&'static Binding> {
        of(pane).find(|binding| self.keys(binding).iter().any(|key| key.matches(event)))
    }

    /// Its first key, or else its name in the palette.
    pub fn first(&self, binding: &Binding) -> String {
        self.keys(binding).first().map_or_else(|| format!(":{}", binding.name), Key::to_string)
    }

    /// For a sentence that names an action.
    pub fn key(&self, action: Action) -> String {
        TABLE
            .iter()
            .find(|binding| binding.action == action)
            .map(|binding| self.first(binding))
            .unwrap_or_default()
    }

    pub fn all(&self, binding: &Binding) -> String {
        self.keys(binding).iter().map(Key::to_string).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::Role;
    use crate::ui::console::pane::{PAGES, TABS};

    fn refusal(name: &str, keys: &[Key]) -> String {
        Keymap::new([(name.to_owned(), keys.to_vec())].into())
            .err()
            .map(|error| error.to_string())
            .unwrap_or_default()
    }

    #[test]
    fn no_key_has_two_meanings_and_no_name_two_commands() {
        Keymap::new(BTreeMap::new()).unwrap();
        assert!(TABLE.iter().all(|one| TABLE.iter().filter(|other| other.name == one.name).count() == 1));
    }

    #[test]
    fn a_map_that_would_trap_its_user_is_refused() {
        assert_eq!(
            refusal("phare", &[Key::Char('n')]),
            "n would be both `mission` and `phare` in Overview; move one of them"
        );
        assert!(refusal("send", &[Key::Char('s')]).contains("text field"));
        assert!(refusal("close", &[]).contains("needs a key"));
        assert!(refusal("fare", &[]).contains("no command is called `fare`"));
    }

    #[test]
    fn no_default_key_needs_altgr_or_a_dead_key_on_azerty() {
        let awkward =
            |key: &Key| matches!(key, Key::Char(character) if "~#{[|`\\^@]}¨€¤".contains(*character));
        assert!(!TABLE.iter().flat_map(|binding| binding.default_keys).any(awkward));
    }

    #[test]
    fn the_manual_lists_the_table() {
        let row = |binding: &Binding| {
            let panes = match binding.panes {
                SCREENS => "anywhere".to_owned(),
                TABS => "any tab".to_owned(),
                PAGES => "any page".to_owned(),
                panes => panes.iter().map(|pane| pane.name()).collect::<Vec<_>>().join(", "),
            };
            let on_call = if Role::OnCall.may(binding.right, false) { "yes" } else { "no" };
            let keys = Keymap::default().all(binding).replace(' ', "` `");
            format!("| `{keys}` | {} | {} | {panes} | {on_call} |\n", binding.name, binding.help.get())
        };
        let table: String = TABLE.iter().map(row).collect();
        assert!(
            include_str!("../../../../docs/keys.md").contains(&table),
            "docs/keys.md should hold:\n{table}"
        );
    }
}
