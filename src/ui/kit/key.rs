//! One value that both matches a key and prints it, so that a hint cannot name the wrong key.

use std::fmt;

use anyhow::{Context, Error, Result};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde::Deserialize;

use crate::base::language::tr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Key {
    Char(char),
    Ctrl(char),
    Code(KeyCode),
}

impl Key {
    /// Shift is ignored: on many keyboards a digit or `?` needs it.
    pub fn matches(self, event: KeyEvent) -> bool {
        let held = event.modifiers - KeyModifiers::SHIFT;
        match self {
            Self::Char(character) => held.is_empty() && event.code == KeyCode::Char(character),
            Self::Ctrl(character) => held == KeyModifiers::CONTROL && event.code == KeyCode::Char(character),
            Self::Code(code) => held.is_empty() && event.code == code,
        }
    }
}

/// As a person writes it: `p`, `Ctrl-P`, `Enter`, `F2`.
impl TryFrom<String> for Key {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        let lower = name.to_lowercase();
        let key = || {
            Some(Self::Code(match &*lower {
                _ if name.chars().count() == 1 => {
                    return name.parse().ok().filter(|key: &char| !key.is_control()).map(Self::Char);
                }
                "space" => return Some(Self::Char(' ')),
                "enter" => KeyCode::Enter,
                "esc" => KeyCode::Esc,
                "tab" => KeyCode::Tab,
                "shift-tab" => KeyCode::BackTab,
                "backspace" => KeyCode::Backspace,
                "delete" => KeyCode::Delete,
                "up" => KeyCode::Up,
                "down" => KeyCode::Down,
                "left" => KeyCode::Left,
                "right" => KeyCode::Right,
                "home" => KeyCode::Home,
                "end" => KeyCode::End,
                "pgup" => KeyCode::PageUp,
                "pgdn" => KeyCode::PageDown,
                other => match other.strip_prefix("ctrl-") {
                    // A terminal sends Ctrl-I as Tab, and Ctrl-M as Enter.
                    Some("i" | "m") => return None,
                    Some(letter) => {
                        return letter.parse().ok().filter(char::is_ascii_lowercase).map(Self::Ctrl);
                    }
                    None => {
                        KeyCode::F(other.strip_prefix('f')?.parse().ok().filter(|n| (1..=12).contains(n))?)
                    }
                },
            }))
        };
        key().with_context(|| {
            format!(
                "`{name}` is no key; give one character, or a name such as Ctrl-P, Space, Enter, PgDn or F2"
            )
        })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Char(' ') => out.write_str(tr("Space", "Espace")),
            Self::Char(character) => write!(out, "{character}"),
            Self::Ctrl(character) => write!(out, "Ctrl-{}", character.to_ascii_uppercase()),
            Self::Code(KeyCode::Up) => out.write_str("↑"),
            Self::Code(KeyCode::Down) => out.write_str("↓"),
            Self::Code(KeyCode::Left) => out.write_str("←"),
            Self::Code(KeyCode::Right) => out.write_str("→"),
            Self::Code(KeyCode::Enter) => out.write_str(tr("Enter", "Entrée")),
            Self::Code(KeyCode::Esc) => out.write_str(tr("Esc", "Échap")),
            Self::Code(KeyCode::BackTab) => out.write_str("Shift-Tab"),
            Self::Code(KeyCode::PageUp) => out.write_str("PgUp"),
            Self::Code(KeyCode::PageDown) => out.write_str("PgDn"),
            Self::Code(code) => code.fmt(out),
        }
    }
}
