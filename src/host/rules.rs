//! The company's rules, which every Cell's AI is given at each turn. Only root writes them, and all can read them.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{path, stored};
use crate::base::text;

pub const FILE: &str = "company-rules.md";
/// In characters. They are paid for at every turn of every employee.
pub const LONGEST: usize = 16_000;

pub fn file() -> PathBuf {
    path(FILE)
}

/// Empty if there are none.
pub fn read() -> Result<String> {
    Ok(stored::read_text(&file())?.unwrap_or_default())
}

pub fn write(rules: &str) -> Result<()> {
    let rules = text::normalise(rules);
    ensure!(
        rules.chars().count() <= LONGEST,
        "the rules are over {LONGEST} characters; shorten them, or put some in a skill"
    );
    stored::write_public(&file(), rules.trim())
}
