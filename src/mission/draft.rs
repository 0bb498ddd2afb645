//! A mission as its author wrote it: Markdown, with optional TOML front matter.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::{text, toml_text};

/// In bytes.
pub const LARGEST: usize = 128 * 1024;
const MOST_CYCLES: u32 = 1000;
const MOST_MINUTES: u32 = 24 * 60;
const DEFAULT_MINUTES: u32 = 60;
const LONGEST_TITLE: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub cycles: u32,
    /// For each cycle.
    pub minutes: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Draft {
    /// The bytes to seal, front matter included.
    pub text: String,
    pub title: String,
    pub limits: Limits,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct FrontMatter {
    title: Option<String>,
    cycles: Option<u32>,
    minutes: Option<u32>,
}

impl Draft {
    /// `cycles`, from the command line, wins over the front matter.
    pub fn parse(source: &str, cycles: Option<u32>) -> Result<Self> {
        ensure!(source.len() <= LARGEST, "the mission is over {} KiB; shorten it", LARGEST / 1024);
        ensure!(!source.contains('\0'), "the mission holds NUL bytes; save it as UTF-8 text");
        let text = text::normalise(source);
        let (front, body) = split(&text)?;
        let front: FrontMatter =
            toml_text::parse(&front).context("the front matter must be TOML, such as `cycles = 3`")?;
        let heading =
            body.lines().map(|line| line.trim().trim_start_matches('#').trim()).find(|l| !l.is_empty());
        let heading = heading.context("the mission is empty; write what the bee should do")?;
        let title =
            front.title.as_deref().map(str::trim).filter(|title| !title.is_empty()).unwrap_or(heading);
        let title = text::shorten(&text::one_line(title), LONGEST_TITLE);
        let limits = Limits {
            cycles: cycles.or(front.cycles).unwrap_or(1),
            minutes: front.minutes.unwrap_or(DEFAULT_MINUTES),
        };
        ensure!((1..=MOST_CYCLES).contains(&limits.cycles), "cycles must be from 1 to {MOST_CYCLES}");
        ensure!((1..=MOST_MINUTES).contains(&limits.minutes), "minutes must be from 1 to {MOST_MINUTES}");
        Ok(Self { text, title, limits })
    }
}

/// The front matter, padded so that its line numbers are the file's, and the Markdown after it.
pub(super) fn split(text: &str) -> Result<(String, &str)> {
    let start = text.trim_start();
    let (first, rest) = start.split_once('\n').unwrap_or((start, ""));
    let fence = first.trim_end();
    if fence != "+++" && fence != "---" {
        return Ok((String::new(), text));
    }
    let padding = "\n".repeat(text[..text.len() - rest.len()].matches('\n').count());
    let mut end = 0;
    for line in rest.split_inclusive('\n') {
        if line.trim() == fence {
            return Ok((padding + &rest[..end], &rest[end + line.len()..]));
        }
        end += line.len();
    }
    bail!("the front matter never ends; close it with a `{fence}` line")
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "+++\ncycles = 3\nminutes = 5\n+++\n# Résumé\n\nDo it.\n";

    fn error(source: &str) -> String {
        format!("{:#}", Draft::parse(source, None).unwrap_err())
    }

    #[test]
    fn front_matter_sets_limits_and_the_heading_is_the_title() {
        let draft = Draft::parse(CLEAN, None).unwrap();
        assert_eq!((draft.title.as_str(), draft.limits), ("Résumé", Limits { cycles: 3, minutes: 5 }));
        assert_eq!(Draft::parse(CLEAN, Some(9)).unwrap().limits.cycles, 9);
        assert_eq!(Draft::parse("Just go.", None).unwrap().limits, Limits { cycles: 1, minutes: 60 });
    }

    #[test]
    fn a_file_saved_on_windows_is_the_same_mission() {
        let saved = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
        assert_eq!(Draft::parse(&saved, None).unwrap(), Draft::parse(CLEAN, None).unwrap());
    }

    #[test]
    fn blank_lines_and_dashes_do_not_hide_front_matter() {
        for source in [format!("\n \n{CLEAN}"), CLEAN.replace("+++", "--- ")] {
            assert_eq!(Draft::parse(&source, None).unwrap().limits.cycles, 3);
        }
    }

    #[test]
    fn mistakes_are_named_with_their_line() {
        assert!(
            error("\n+++\ntitle = 'x'\nCycles = 3\n+++\ngo").contains("line 4 (`Cycles = 3`): unknown field")
        );
        assert!(error("---\ncycles: 3\n---\ngo").contains("must be TOML"));
        assert!(error("+++\ncycles = 3\ngo").contains("never ends"));
        assert!(error("+++\ncycles = 0\n+++\ngo").contains("from 1 to 1000"));
        assert!(error("+++\n+++\n \n").contains("empty"));
        assert!(error(&"a".repeat(LARGEST + 1)).contains("128 KiB"));
    }
}
