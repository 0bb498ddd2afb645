//! A long text that was fetched once, such as the journal.
//! It never wraps more than the rows on screen.

use crate::base::text;

/// Longer lines are split, so that each fits on any usable screen and none is skipped by a scroll.
const LONGEST_LINE: usize = 240;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Plain,
    Heading,
    Quiet,
    Warning,
}

#[derive(Default)]
pub struct Document {
    pub lines: Vec<(Tone, String)>,
    /// The places, in order, of the lines that go on in the next.
    split: Vec<usize>,
}

impl Document {
    pub fn add(&mut self, tone: Tone, content: &str) {
        for mut rest in content.split('\n') {
            loop {
                let (piece, more) = rest.split_at(rest.floor_char_boundary(LONGEST_LINE));
                self.lines.push((tone, piece.to_owned()));
                rest = more;
                if rest.is_empty() {
                    break;
                }
                self.split.push(self.lines.len() - 1);
            }
        }
    }

    /// With its long lines whole again.
    pub fn source(&self) -> String {
        let end = |at| if self.split.binary_search(&at).is_ok() { "" } else { "\n" };
        self.lines.iter().enumerate().flat_map(|(at, (_, line))| [line, end(at)]).collect()
    }

    pub fn rows(&self, scroll: usize, width: usize) -> impl Iterator<Item = (Tone, String)> {
        let wrapped = move |(tone, line): &(Tone, String)| {
            let tone = *tone;
            text::wrap(line, width).into_iter().map(move |row| (tone, row))
        };
        self.lines.iter().skip(scroll).flat_map(wrapped)
    }

    /// The first line of the last screenful.
    pub fn last_scroll(&self, width: usize, height: usize) -> usize {
        self.lines.len() - fitting(self.lines.iter().rev(), width, height)
    }

    /// How many whole lines are on screen.
    pub fn shown(&self, scroll: usize, width: usize, height: usize) -> usize {
        fitting(self.lines.iter().skip(scroll), width, height)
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
