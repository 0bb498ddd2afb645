//! The syntax colours of the lines that have been near the screen.
//! A line is drawn plain until they come, so no key ever waits for them.

use std::collections::HashMap;
use std::ops::Range;

use crate::model::patch::{Kind, Patch};
use crate::ui::console::syntax::{Excerpt, LONGEST_LINE, Tokens};

/// How many lines of a file are coloured together.
const BATCH: usize = 64;
/// A batch is read from the start of its hunk, if that is no farther back, since it may begin inside a comment.
const LONGEST_RUN_UP: usize = 256;
const SHORT_RUN_UP: usize = 32;

#[derive(Default)]
pub struct Colours {
    /// By the first line of each batch.
    batches: HashMap<usize, Vec<Tokens>>,
    /// Those that are being coloured, each with the line at which its excerpt starts.
    asked: Vec<(usize, usize)>,
}

impl Colours {
    pub fn of(&self, patch: &Patch, line: usize) -> Option<&Tokens> {
        let start = batch(patch, line).start;
        self.batches.get(&start)?.get(line - start)
    }

    /// What to colour next, for these lines. Nothing, until the last answer has come.
    pub fn ask(&mut self, patch: &Patch, lines: impl Iterator<Item = usize>) -> Vec<Excerpt> {
        if !self.asked.is_empty() {
            return Vec::new();
        }
        let mut batches: Vec<_> = lines.map(|line| batch(patch, line)).collect();
        batches.sort_by_key(|batch| batch.start);
        batches.dedup();
        batches.retain(|batch| !self.batches.contains_key(&batch.start));
        let excerpt = |batch: Range<usize>| {
            let file = &patch.files[patch.file_of(batch.start)];
            let back = |lines: usize| batch.start.saturating_sub(lines).max(file.lines.start);
            let hunk =
                (back(LONGEST_RUN_UP)..=batch.start).rfind(|line| patch.lines[*line].kind == Kind::Hunk);
            let start = hunk.unwrap_or(back(SHORT_RUN_UP));
            self.asked.push((batch.start, start));
            let line = |line: usize| match patch.text(line) {
                text if text.len() > LONGEST_LINE => (Kind::Note, String::new()),
                text => (patch.lines[line].kind, text.to_owned()),
            };
            Excerpt { path: file.path.clone(), lines: (start..batch.end).map(line).collect() }
        };
        batches.into_iter().map(excerpt).collect()
    }

    /// A batch for which there is no answer stays plain.
    pub fn receive(&mut self, answers: Vec<Vec<Tokens>>) {
        let mut answers = answers.into_iter();
        for (batch, start) in self.asked.drain(..) {
            self.batches.insert(batch, answers.next().into_iter().flatten().skip(batch - start).collect());
        }
    }
}

fn batch(patch: &Patch, line: usize) -> Range<usize> {
    let file = &patch.files[patch.file_of(line)].lines;
    let start = line - (line - file.start) % BATCH;
    start..file.end.min(start + BATCH)
}
