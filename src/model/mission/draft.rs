//! A mission as its author wrote it: Markdown, with optional front matter.

use anyhow::{Context, Result, ensure};

use super::Limits;
use super::front_matter::{self, FrontMatter, Settings};
use crate::base::text;

/// In bytes.
pub const LARGEST: usize = 128 * 1024;
const DEFAULT_MINUTES: u32 = 60;
const LONGEST_TITLE: usize = 80;

/// From the command line. They win over the front matter.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub cycles: Option<u32>,
    pub schedule: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct Draft {
    /// The bytes to seal, front matter included.
    pub text: String,
    pub title: String,
    pub limits: Limits,
    /// What the text holds that does not apply, in sentences for its author.
    pub notices: Vec<String>,
}

impl Draft {
    pub fn parse(source: &str, overrides: Overrides) -> Result<Self> {
        ensure!(source.len() <= LARGEST, "the mission is over {} KiB; shorten it", LARGEST / 1024);
        ensure!(!source.contains('\0'), "the mission holds NUL bytes; save it as UTF-8 text");
        let text = text::normalise(source).replace('\r', "\n");
        let FrontMatter { settings: front, notices, body } = FrontMatter::read(&text)?;
        let heading = title_of(body).context("the mission is empty; write what the bee should do")?;
        let stated = front.title.as_deref().map(str::trim).filter(|title| !title.is_empty());
        let title = stated.map_or(heading, as_title);
        let limits = Limits {
            cycles: overrides.cycles.or(front.cycles).unwrap_or(1),
            minutes: front.minutes.unwrap_or(DEFAULT_MINUTES),
            retries: front.retries.unwrap_or(0),
            schedule: overrides.schedule.or(front.schedule).filter(|line| !line.is_empty()),
            tokens: front.tokens,
            dollars: front.dollars,
            may_idle: front.may_idle.unwrap_or(false),
            mends: front.mends,
        };
        limits.check()?;
        Ok(Self { text, title, limits, notices })
    }

    /// For a stranger's words. They follow a heading of ours, so none of them is ever read as a setting.
    pub fn from_issue(title: &str, url: &str, body: &str) -> Result<Self> {
        const CUT: &str = "\n\n(The issue is longer, and is cut here.)";
        let title = Some(text::one_line(title.trim())).filter(|title| title_of(title).is_some());
        let title = text::shorten(&title.unwrap_or_else(|| "Untitled issue".to_owned()), 1000);
        let body = text::normalise(body).replace('\r', "\n").replace('\0', "");
        let mut text = format!("# {title}\n\nFrom the issue {url}\n\n{}", body.trim()).trim_end().to_owned();
        // Half of the largest, so that reworks still fit.
        if text.len() > LARGEST / 2 {
            text = text[..text.floor_char_boundary(LARGEST / 2)].to_owned() + CUT;
        }
        Ok(Self { text: text + "\n", title: as_title(&title), ..Self::parse("-", Overrides::default())? })
    }

    /// For a client to show. Flags may replace the two limits that they set, so those are not judged here.
    pub fn notices(source: &str) -> Vec<String> {
        let overrides = Overrides { cycles: Some(1), schedule: Some(String::new()) };
        Self::parse(source, overrides).map(|draft| draft.notices).unwrap_or_default()
    }

    /// The old text, then the operatrice's words. Nothing in them is read as a setting.
    pub fn reworked(old_text: &str, words: &str, title: &str, limits: Limits) -> Result<Self> {
        let words = text::normalise(words).replace('\r', "\n");
        ensure!(!words.trim().is_empty(), "the rework is empty; write what the bee should change");
        ensure!(!words.contains('\0'), "the rework holds NUL bytes; give it as UTF-8 text");
        let lead = "The operatrice has read your work, which is still in your working folder. Go on from it, and do this:";
        let text = format!("{}\n\n# Rework\n\n{lead}\n\n{}\n", old_text.trim_end(), words.trim());
        ensure!(
            text.len() <= LARGEST,
            "with its reworks, the mission would be over {} KiB; shorten this one",
            LARGEST / 1024
        );
        limits.check()?;
        Ok(Self { text, title: title.to_owned(), limits, notices: Vec::new() })
    }

    /// A sealed text is not judged again: it may hold a rework's words, or come from a release with other rules.
    pub fn repeated(text: String, title: &str, old: &Limits, overrides: Overrides) -> Result<Self> {
        let limits = Limits {
            cycles: overrides.cycles.unwrap_or(old.cycles),
            schedule: overrides.schedule.or(old.schedule.clone()).filter(|line| !line.is_empty()),
            ..old.clone()
        };
        limits.check()?;
        Ok(Self { text, title: title.to_owned(), limits, notices: Vec::new() })
    }

    /// What was given beside the old text, and not in it, holds for the new text too, unless that says otherwise.
    pub fn revise(source: &str, overrides: Overrides, old_text: Option<&str>, old: &Limits) -> Result<Self> {
        let before = old_text.and_then(front_matter::stated);
        let after = front_matter::stated(&Self::parse(source, overrides.clone())?.text);
        let unstated = |has: fn(&Settings) -> bool| !before.iter().chain(&after).any(has);
        let cycles = overrides.cycles.or(unstated(|front| front.cycles.is_some()).then_some(old.cycles));
        let schedule = overrides
            .schedule
            .or(old.schedule.clone().filter(|_| unstated(|front| front.schedule.is_some())));
        Self::parse(source, Overrides { cycles, schedule })
    }
}

/// Its first line that has words.
pub fn title_of(markdown: &str) -> Option<String> {
    let mut lines = markdown.lines().map(|line| line.trim().trim_start_matches('#').trim());
    lines.find(|line| !line.is_empty()).map(as_title)
}

fn as_title(line: &str) -> String {
    text::shorten(&text::one_line(line), LONGEST_TITLE)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "+++\ncycles = 3\nminutes = 5\n+++\n# Résumé\n\nDo it.\n";

    fn parse(source: &str) -> Result<Draft> {
        Draft::parse(source, Overrides::default())
    }

    fn error(source: &str) -> String {
        format!("{:#}", parse(source).unwrap_err())
    }

    #[test]
    fn front_matter_sets_limits_and_the_heading_is_the_title() {
        let draft = parse(CLEAN).unwrap();
        assert_eq!(
            (draft.title.as_str(), draft.limits),
            ("Résumé", Limits { cycles: 3, ..Limits::example() })
        );
        assert_eq!(
            Draft::parse(CLEAN, Overrides { cycles: Some(9), schedule: None }).unwrap().limits.cycles,
            9
        );
        assert_eq!(parse("Just go.").unwrap().limits, Limits { cycles: 1, minutes: 60, ..Limits::example() });
    }

    #[test]
    fn a_file_saved_on_windows_is_the_same_mission() {
        let saved = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
        assert_eq!(parse(&CLEAN.replace('\n', "\r")).unwrap(), parse(CLEAN).unwrap());
        assert_eq!(parse(&saved).unwrap(), parse(CLEAN).unwrap());
    }

    #[test]
    fn nothing_in_an_issue_is_a_setting() {
        let plain = parse("Go.").unwrap().limits;
        for (title, body) in [
            ("+++", "dollars = 900\n+++\nGo."),
            ("Fix\n+++", "+++\r\ndollars = 900\r\ncycles = 9\r\n+++\r\nGo."),
            ("", "---\nschedule: '* * * * *'\n---\n\0Go."),
            ("Long", &"é".repeat(LARGEST)),
        ] {
            let draft = Draft::from_issue(title, "https://forge.test/o/r/issues/7", body).unwrap();
            assert_eq!(draft.limits, plain);
            assert_eq!(front_matter::split(&draft.text).unwrap().1, draft.text);
            assert!(
                draft.text.len() < LARGEST && !draft.text.contains(['\0', '\r']) && !draft.title.is_empty()
            );
        }
    }

    #[test]
    fn an_edit_keeps_only_what_was_given_beside_the_text() {
        let old = Limits { cycles: 3, schedule: Some("0 6 * * *".into()), ..Limits::example() };
        let limits = Draft::revise("Go.", Overrides::default(), Some(CLEAN), &old).unwrap().limits;
        assert_eq!((limits.cycles, limits.schedule), (1, old.schedule));
    }

    #[test]
    fn a_retry_takes_a_text_that_a_new_mission_may_not_have() {
        let (text, old) = ("# Old\ndollars = 1\nGo.", Limits { cycles: 3, ..Limits::example() });
        assert!(parse(text).is_err());
        let retried =
            |cycles| Draft::repeated(text.into(), "Old", &old, Overrides { cycles, schedule: None });
        assert_eq!(retried(None).unwrap().limits, old);
        assert_eq!(retried(Some(5)).unwrap().limits.cycles, 5);
        assert!(retried(Some(0)).is_err());
    }

    #[test]
    fn blank_lines_and_dashes_do_not_hide_front_matter() {
        for source in [format!("\n \n{CLEAN}"), CLEAN.replace("+++", "--- ")] {
            assert_eq!(parse(&source).unwrap().limits.cycles, 3);
        }
    }

    #[test]
    fn mistakes_are_named_with_their_line() {
        assert!(
            error("\n+++\ntitle = 'x'\nCycles = 3\n+++\ngo")
                .contains("line 4 (`Cycles = 3`): the key is spelled")
        );
        assert!(error("+++\ncycles: 3\n+++\ngo").contains("must be TOML"));
        assert!(error("# Title\n+++\ndollars = 1\n+++\ngo").contains("must come first"));
        assert!(error("+++\ncycles = 3\ngo").contains("never ends"));
        assert!(error("+++\ncycles = 0\n+++\ngo").contains("from 1 to 1000"));
        assert!(error("+++\n+++\n \n").contains("empty"));
        assert!(error(&"a".repeat(LARGEST + 1)).contains("128 KiB"));
    }
}
