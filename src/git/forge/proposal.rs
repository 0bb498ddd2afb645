//! The title and the body of a pull request.
//! A merge may copy either into a commit, so both are inert there too.

use textwrap::{Options, WordSplitter};

use super::inert::inert_in_commit;
use crate::base::text;

/// In bytes, under the 255 of GitLab and Gitea.
const LONGEST_TITLE: usize = 240;
/// In bytes. With the facts, it stays under GitHub's 65,536 for a body, which is the least of the three.
const LONGEST_REPORT: usize = 56_000;
const LONGEST_FACTS: usize = 8000;
/// A forge does not wrap quoted text.
const WIDTH: usize = 100;
/// GitLab or Gitea will not merge under such a title.
const DRAFT_PREFIXES: [&str; 9] =
    ["draft:", "draft - ", "[draft]", "(draft)", "wip:", "wip ", "[wip]", "fixup!", "squash!"];

pub struct Proposal {
    pub head: String,
    pub base: String,
    pub title: String,
    pub report: String,
    /// Such as `("Cost", "$0.41")`.
    pub facts: Vec<(String, String)>,
    /// The number of the issue that its mission came from: the one reference that is meant to act on the forge.
    pub issue: Option<u64>,
}

impl Proposal {
    pub(super) fn inert_title(&self) -> String {
        let title = text::one_line(&text::shorten(self.title.trim(), LONGEST_TITLE + 1));
        let title = inert_in_commit(&title).replace("![", "! [");
        let lower = title.to_lowercase() + " ";
        let title = match () {
            () if title.is_empty() => "Untitled mission".to_owned(),
            () if DRAFT_PREFIXES.iter().any(|prefix| lower.starts_with(prefix)) => {
                format!("Mission: {title}")
            }
            () => title,
        };
        match cut(&title, LONGEST_TITLE) {
            start if start.len() < title.len() => format!("{start}…"),
            _ => title,
        }
    }

    pub(super) fn inert_body(&self) -> String {
        let mut body = "Proposed by OpenComb.\n\n".to_owned();
        body.extend(self.issue.map(|number| format!("Closes #{number}\n\n")));
        let facts = self.facts.iter().map(|(name, value)| text::one_line(&format!("{name}: {value}")) + "\n");
        body += &quoted(&facts.collect::<String>(), LONGEST_FACTS, "More facts are left out.");
        if self.report.trim().is_empty() {
            return body + "The bee left no report.\n";
        }
        let rest = "The report is cut here. `opencomb mission show` has the rest.";
        body + "The bee's report, in its own words:\n\n" + &quoted(&self.report, LONGEST_REPORT, rest)
    }
}

/// An indented block of code. Unlike a fenced one, no text can end it, and no line of it starts with the `/` of a
/// GitLab quick action.
fn quoted(words: &str, limit: usize, if_cut: &str) -> String {
    let start = text::visible(&text::normalise(cut(words, limit)));
    let wrapping = Options::new(WIDTH).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    let lines = inert_in_commit(&textwrap::fill(start.trim_end(), wrapping));
    let block: String = lines.lines().map(|line| format!("    {line}\n")).collect();
    if words.len() > limit || block.len() > limit {
        return format!("{}\n\n{if_cut}\n\n", cut(&block, limit));
    }
    if block.is_empty() { block } else { block + "\n" }
}

fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proposal(words: &str) -> Proposal {
        let facts = vec![("Cost".into(), "$0.41".into()), ("Bee".into(), words.into())];
        Proposal {
            head: "a".into(),
            base: "b".into(),
            title: words.into(),
            report: words.into(),
            facts,
            issue: None,
        }
    }

    #[test]
    fn a_body_holds_the_facts_and_the_report() {
        assert_eq!(
            proposal("Done.\r\n  Twice.").inert_body().replace("<U+000D>", ""),
            "Proposed by OpenComb.\n\n    Cost: $0.41\n    Bee: Done.   Twice.\n\n\
             The bee's report, in its own words:\n\n    Done.\n      Twice.\n\n"
        );
    }

    #[test]
    fn no_line_of_others_leaves_its_block() {
        let words =
            "```\n/merge\n````\n~~~\r/approve\n</pre>\u{2028}![x](https://a.example/x.png)\n@ana Closes #7";
        let body = proposal(words).inert_body();
        let ours: Vec<_> =
            body.lines().filter(|line| !line.is_empty() && !line.starts_with("    ")).collect();
        assert_eq!(ours, ["Proposed by OpenComb.", "The bee's report, in its own words:"]);
        for text in [body, proposal(words).inert_title()] {
            assert!(
                !["\r", "\u{2028}", "@ana", "Closes #7"].iter().any(|live| text.contains(live)),
                "{text}"
            );
        }
    }

    #[test]
    fn a_title_is_never_empty_or_a_draft() {
        let titles = [" ", "WIP: x", "[Draft] x", "Draft the guide", "Wipe it", "Fix\n#7"];
        assert_eq!(
            titles.map(|title| proposal(title).inert_title()),
            [
                "Untitled mission",
                "Mission: WIP: x",
                "Mission: [Draft] x",
                "Draft the guide",
                "Wipe it",
                "Fix ref #7"
            ]
        );
    }

    #[test]
    fn long_texts_are_cut_to_what_every_forge_takes() {
        for piece in ["a", "é ", "👩", "a\n", "\u{1}", "@a "] {
            let long = proposal(&piece.repeat(70_000));
            let (title, body) = (long.inert_title(), long.inert_body());
            assert!(title.len() <= 255 && title.ends_with('…'), "{title}");
            assert!(body.len() <= 65_536 && body.contains("\n\nThe report is cut here."));
        }
    }
}
