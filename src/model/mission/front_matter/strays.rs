//! Finds settings that were written in a mission's text, where they would not apply.

use anyhow::{Result, ensure};

use super::keys::{meant, quote};
use super::settings::truth;

/// A line that holds one of our keys and a value of its kind.
pub struct Setting<'a> {
    pub written: &'a str,
    ours: &'static str,
    /// With no bullet, emphasis or unit.
    is_bare: bool,
}

/// Refuses a line that can only be meant as a setting, and gives a notice for one that may be prose.
pub fn check(body: &str, lines_before: usize) -> Result<Vec<String>> {
    let mut notices = Vec::new();
    let mut code_fence: Option<&str> = None;
    // Settings are expected until the prose begins, and again after a line that could open front matter.
    let (mut expected, mut has_title, mut in_prose) = (true, false, false);
    for (number, line) in (lines_before + 1..).zip(body.lines()) {
        let words = line.trim();
        let in_code = code_fence.is_some() || line.starts_with("    ") || line.starts_with('\t');
        if let Some(Setting { written, ours, is_bare }) = setting(words) {
            let stands_alone = written == ours && (!in_prose || ours == "dollars");
            ensure!(
                in_code || !is_bare || !(expected || stands_alone),
                "{} would not apply there, because front matter must come first; move `{ours}` between two \
                 `+++` or `---` lines above the title, or put the line in backticks if it is only text",
                quote(number, line)
            );
            if expected || !in_code {
                let at = quote(number, line);
                notices.push(format!(
                    "Read as text: {at} is outside the front matter, so it does not set `{ours}`."
                ));
            }
        } else if let Some(fence) = code_fence {
            code_fence =
                Some(fence).filter(|fence| !(words.starts_with(fence) && fence_of(words) == Some(words)));
        } else if let Some(fence) = fence_of(words) {
            (code_fence, in_prose) = (Some(fence), false);
        } else if words == "+++" || words == "---" {
            (expected, in_prose) = (true, false);
        } else if words.is_empty() || words.starts_with('#') || words.chars().all(|c| c == '=') {
            (has_title, in_prose) = (has_title || !words.is_empty(), false);
        } else if !is_pair(words) {
            let is_title = !has_title && !words.ends_with(':');
            (expected, has_title, in_prose) = (expected && is_title, true, !is_title);
        }
    }
    Ok(notices)
}

pub fn setting(line: &str) -> Option<Setting<'_>> {
    let (key, value) = line.split_once([':', '='])?;
    let key = key.trim().trim_matches(['"', '\'']);
    let written = key.trim_matches(['-', '*', '+', ' ']);
    // One mark before the key, as in a comment or a quotation, would pass for a slip.
    let ours = meant(written).filter(|_| written.starts_with(char::is_alphabetic))?;
    let value = value.split(" #").next().unwrap_or_default().trim();
    let is_quoted = value.starts_with(['"', '\'']);
    let value = if key.starts_with("**") { value.trim_start_matches("** ") } else { value };
    let words: Vec<&str> = value.trim_matches(['"', '\'']).split_whitespace().take(8).collect();
    let first = words.first()?;
    let (fits, is_whole) = match ours {
        // `Title: …` is everyday prose.
        "title" => (is_quoted && written == ours, true),
        "schedule" => {
            let is_field = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit() || c == '*');
            ((5..=7).contains(&words.len()) && words[..2].iter().all(is_field), true)
        }
        "may_idle" => (truth(first).is_some(), words.len() == 1),
        _ => {
            let is_number = first.trim_start_matches(['$', '.']).starts_with(|c: char| c.is_ascii_digit());
            (is_number && words.len() <= 2, words.len() == 1)
        }
    };
    fits.then_some(Setting { written, ours, is_bare: is_whole && written == key })
}

/// The backticks or tildes with which a line opens or closes a block of code.
fn fence_of(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| "`~".contains(*mark))?;
    let rest = line.trim_start_matches(mark);
    Some(&line[..line.len() - rest.len()]).filter(|fence| fence.len() >= 3 && !rest.contains('`'))
}

/// Another tool's `key: value` or `key = value`.
fn is_pair(line: &str) -> bool {
    line.split_once([':', '=']).is_some_and(|(key, value)| {
        !value.is_empty() && key.trim_end().chars().all(|c| c.is_ascii_lowercase() || "-_".contains(c))
    })
}
