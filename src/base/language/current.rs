//! The language of the current thread, and the texts that depend on it.
//! It never changes another thread's language.

use std::cell::Cell;

use serde::{Deserialize, Serialize};

thread_local!(static FRENCH: Cell<bool> = const { Cell::new(false) });

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Language {
    /// That of the locale.
    #[default]
    Auto,
    En,
    Fr,
}

impl Language {
    /// Makes it the language of this thread.
    pub fn speak(self) {
        FRENCH.set(match self {
            Self::Auto => is_french_locale(|name| std::env::var(name).ok()),
            chosen => chosen == Self::Fr,
        });
    }
}

pub fn is_french() -> bool {
    FRENCH.get()
}

/// One of two fixed texts.
pub fn tr<'a>(english: &'a str, french: &'a str) -> &'a str {
    if is_french() { french } else { english }
}

/// `format!`, with an English and a French pattern.
macro_rules! t {
    ($english:literal, $french:literal $(, $argument:expr)* $(,)?) => {
        if $crate::base::language::is_french() {
            format!($french $(, $argument)*)
        } else {
            format!($english $(, $argument)*)
        }
    };
}
pub(crate) use t;

/// English, then French, for a constant table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Words(pub &'static str, pub &'static str);

impl Words {
    pub fn get(self) -> &'static str {
        tr(self.0, self.1)
    }
}

fn is_french_locale(variable: impl Fn(&str) -> Option<String>) -> bool {
    let locale =
        ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().filter_map(variable).find(|set| !set.is_empty());
    locale.is_some_and(|locale| locale.split(['_', '.', '-', '@']).next() == Some("fr"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::language::term;

    #[test]
    fn the_first_locale_variable_that_is_set_decides() {
        let french = |set: &[(&str, &str)]| {
            is_french_locale(|name| set.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned()))
        };
        assert!(french(&[("LANG", "fr_CA.UTF-8")]));
        assert!(french(&[("LC_ALL", ""), ("LC_MESSAGES", "fr"), ("LANG", "en_GB")]));
        assert!(!french(&[("LC_ALL", "C"), ("LANG", "fr_FR")]));
        assert!(!french(&[("LANG", "frr_DE")]) && !french(&[]));
    }

    #[test]
    fn another_thread_keeps_its_own_language() {
        Language::Fr.speak();
        let number = 3;
        assert_eq!(t!("{number} bees", "{number} abeilles"), "3 abeilles");
        assert_eq!(std::thread::spawn(|| term("done")).join().unwrap(), "done");
    }
}
