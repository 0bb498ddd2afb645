//! A long text that was fetched once, such as a diff. Only the rows on screen are ever wrapped.

use jiff::tz::TimeZone;

use super::pane::Pane;
use crate::base::language::{t, tr};
use crate::base::text;
use crate::model::ids::{MissionId, QuestionId};
use crate::model::journal;
use crate::protocol::{Branch, Found, Question};

/// Longer lines are split, so that each fits on any usable screen and none is skipped by a scroll.
const LONGEST_LINE: usize = 240;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Plain,
    Heading,
    Quiet,
    Added,
    Removed,
}

pub enum Subject {
    Diff { mission: MissionId, branch: Branch },
    Question(QuestionId),
    Search,
    Journal,
}

pub struct Document {
    pub subject: Subject,
    pub title: String,
    pub lines: Vec<(Tone, String)>,
    /// The first line on screen.
    pub scroll: usize,
}

impl Document {
    pub fn diff(mission: MissionId, branch: Branch, diff: &str) -> Self {
        let (title, cut) = (format!("{} · {}", branch.name, branch.summary), branch.diff_is_cut);
        let mut document = Self::new(Subject::Diff { mission, branch }, title);
        if cut {
            document.add(
                Tone::Removed,
                tr("This diff is too long to show whole. Take the branch, and read it with Git.", "Ce diff est trop long pour être montré en entier. Prenez la branche, et lisez-le avec Git."),
            );
        }
        for line in diff.trim_end_matches('\n').split('\n') {
            let tone = match line.as_bytes() {
                _ if line.starts_with("diff --git ") => Tone::Heading,
                [b'@', b'@', ..] => Tone::Quiet,
                [b'+', ..] => Tone::Added,
                [b'-', ..] => Tone::Removed,
                _ => Tone::Plain,
            };
            document.add(tone, line);
        }
        document
    }

    pub fn question(question: &Question) -> Self {
        let Question { id, bee, mission, text, teinte, .. } = question;
        let mut document = Self::new(Subject::Question(*id), format!("Question {id}"));
        let origin = if teinte.is_public() {
            t!(". It is {}", ". Sa Teinte : {}", teinte.trace())
        } else {
            String::new()
        };
        document.add(
            Tone::Quiet,
            &t!(
                "{bee} asks this for mission {mission}{origin}.\n",
                "{bee} pose cette question pour la mission {mission}{origin}.\n"
            ),
        );
        document.add(Tone::Plain, text);
        document
    }

    pub fn search(found: &[Found]) -> Self {
        let mut document =
            Self::new(Subject::Search, t!("Archive · {} found", "Archive · résultats : {}", found.len()));
        for Found { entry, created } in found {
            document.add(Tone::Heading, &format!("{} · {}", entry.origin(), created.strftime("%F")));
            document.add(Tone::Plain, &format!("{}\n", entry.text));
        }
        document
    }

    pub fn journal(entries: &[journal::Entry], zone: &TimeZone) -> Self {
        let mut document = Self::new(
            Subject::Journal,
            t!("Journal · the latest {}", "Journal · dernières entrées : {}", entries.len()),
        );
        for journal::Entry { id, time, who, kind, what, .. } in entries {
            let time = time.to_zoned_datetime(zone.clone()).strftime("%F %T").to_string();
            document.add(Tone::Heading, &format!("{id}  {time}  {kind}  {who}"));
            document.add(Tone::Plain, &text::one_line(what));
        }
        document
    }

    pub fn pane(&self) -> Pane {
        match self.subject {
            Subject::Diff { .. } => Pane::Diff,
            Subject::Question(_) => Pane::Question,
            Subject::Journal => Pane::Journal,
            Subject::Search => Pane::Archive,
        }
    }

    pub fn rows(&self, width: usize) -> impl Iterator<Item = (Tone, String)> {
        let wrapped = move |(tone, line): &(Tone, String)| {
            let tone = *tone;
            text::wrap(line, width).into_iter().map(move |row| (tone, row))
        };
        self.lines.iter().skip(self.scroll).flat_map(wrapped)
    }

    /// The first line of the last screenful.
    pub fn last_scroll(&self, width: usize, height: usize) -> usize {
        self.lines.len() - fitting(self.lines.iter().rev(), width, height)
    }

    /// How many whole lines are on screen.
    pub fn shown(&self, width: usize, height: usize) -> usize {
        fitting(self.lines.iter().skip(self.scroll), width, height)
    }

    fn new(subject: Subject, title: String) -> Self {
        Self { subject, title, lines: Vec::new(), scroll: 0 }
    }

    fn add(&mut self, tone: Tone, content: &str) {
        for mut rest in content.split('\n') {
            loop {
                let (piece, more) = rest.split_at(rest.floor_char_boundary(LONGEST_LINE));
                self.lines.push((tone, piece.to_owned()));
                rest = more;
                if rest.is_empty() {
                    break;
                }
            }
        }
    }
}

fn fitting<'a>(lines: impl Iterator<Item = &'a (Tone, String)>, width: usize, height: usize) -> usize {
    let mut rows = 0;
    let fits = |(at, (_, line)): &(usize, &(Tone, String))| {
        rows += text::wrap(line, width).len();
        *at == 0 || rows <= height
    };
    lines.enumerate().take_while(fits).count()
}
