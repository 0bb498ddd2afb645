//! One value that both matches a key and prints it, so that a hint cannot name the wrong key.

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Char(' ') => out.write_str("Space"),
            Self::Char(character) => write!(out, "{character}"),
            Self::Ctrl(character) => write!(out, "Ctrl-{}", character.to_ascii_uppercase()),
            Self::Code(KeyCode::Up) => out.write_str("↑"),
            Self::Code(KeyCode::Down) => out.write_str("↓"),
            Self::Code(KeyCode::Left) => out.write_str("←"),
            Self::Code(KeyCode::Right) => out.write_str("→"),
            Self::Code(KeyCode::Enter) => out.write_str("Enter"),
            Self::Code(KeyCode::BackTab) => out.write_str("Shift-Tab"),
            Self::Code(KeyCode::PageUp) => out.write_str("PgUp"),
            Self::Code(KeyCode::PageDown) => out.write_str("PgDn"),
            Self::Code(code) => code.fmt(out),
        }
    }
}
