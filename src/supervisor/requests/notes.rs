//! The short texts that people add to a decision.

use anyhow::{Result, ensure};

use crate::base::text;

const LONGEST: usize = 2000;

pub fn note(note: &str) -> Result<String> {
    ensure!(note.chars().count() <= LONGEST, "the text is over {LONGEST} characters; shorten it");
    Ok(text::normalise(note).trim().to_owned())
}
