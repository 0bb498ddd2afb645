//! Tells our keys from other tools', and from near misses of ours.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use super::settings::NAMES;
use crate::base::text;

const MOST_NAMED: usize = 30;
/// Further than one slip from ours, and still meant as ours.
const OTHER_FORMS: [(&str, &str); 10] = [
    ("retry", "retries"),
    ("retrys", "retries"),
    ("mins", "minutes"),
    ("minut", "minutes"),
    ("dolar", "dollars"),
    ("idle", "may_idle"),
    ("maxcycles", "cycles"),
    ("maxminutes", "minutes"),
    ("maxmends", "mends"),
    ("maxdollars", "dollars"),
];
/// One slip from ours, and words in their own right.
const OTHER_WORDS: [&str; 6] = ["ends", "menus", "sends", "tile", "scheduler", "collars"];

/// A key of the front matter, at any depth.
pub struct Key {
    pub name: String,
    /// In the file, from 1.
    pub line: usize,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Top,
    /// Under another key, with a single value, as each of ours has.
    Nested,
    /// Under another key, with a list or a table, or inside a text.
    Buried,
}

/// Refuses what was meant for us and would not apply. Gives the notices for the rest.
pub fn check(keys: &[Key], block: &str) -> Result<Vec<String>> {
    let lines: Vec<&str> = block.lines().collect();
    let (mut seen, mut ignored, mut notices) = (BTreeSet::new(), Vec::new(), Vec::new());
    for Key { name, line, place } in keys {
        let at = || quote(*line, lines.get(line - 1).copied().unwrap_or_default());
        match (place, meant(name)) {
            (Place::Top, Some(ours)) => {
                ensure!(ours == name, "{}: the key is spelled `{ours}`; correct it, or remove it", at());
                ensure!(seen.insert(name), "{}: `{ours}` is set twice; keep one", at());
            }
            (Place::Top, None) if seen.insert(name) => {
                ignored.push(format!("`{}`", text::shorten(&text::one_line(name), 40)));
            }
            // Other tools nest titles of their own, and ours has a default that costs nothing.
            (Place::Nested, Some(ours)) if ours == name && ours != "title" => bail!(
                "{}: `{ours}` is under another key, where it would not apply; \
                 move it to the start of the front matter, with no indent",
                at()
            ),
            (_, Some(ours)) => {
                notices.push(format!("Ignored: {} is under another key, so it does not set `{ours}`.", at()));
            }
            (_, None) => {}
        }
    }
    if ignored.len() > MOST_NAMED {
        let more = ignored.split_off(MOST_NAMED).len();
        ignored.push(format!("and {more} more"));
    }
    if !ignored.is_empty() {
        notices.insert(0, format!("Ignored in the front matter, as not OpenComb's: {}.", ignored.join(", ")));
    }
    Ok(notices)
}

/// The key of ours that `name` is, or is a near miss of.
pub fn meant(name: &str) -> Option<&'static str> {
    if name.len() > 24 {
        return None;
    }
    let letters = text::fold(name).replace(['-', '_', ' '], "");
    if let Some((_, ours)) = OTHER_FORMS.iter().find(|(form, _)| *form == letters) {
        return Some(ours);
    }
    let is_near = |ours: &&str| {
        ours.len().abs_diff(letters.len()) <= 2 && strsim::osa_distance(&ours.replace('_', ""), &letters) <= 1
    };
    NAMES.into_iter().find(is_near).filter(|_| !OTHER_WORDS.contains(&&*letters))
}

/// A line as a message names it.
pub fn quote(number: usize, line: &str) -> String {
    format!("line {number} (`{}`)", text::one_line(&text::shorten(line.trim(), 60)))
}
