//! The key of each command, for a sentence that names it.
//! It never dispatches a key.

use std::collections::BTreeMap;

use crate::ui::kit::Key;

#[derive(Default)]
pub struct KeyNames(pub BTreeMap<&'static str, Key>);

impl KeyNames {
    /// Its first key, or else the way to reach it in the palette.
    pub fn of(&self, command: &str) -> String {
        self.0.get(command).map_or_else(|| format!(":{command}"), Key::to_string)
    }
}
