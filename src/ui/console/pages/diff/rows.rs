//! The order of a review's rows. A row is one line of a file, or two side by side, and may wrap on screen.

use std::ops::Range;

use super::glyphs;
use crate::model::patch::{File, Kind, Patch};
use crate::ui::console::comments::{Comment, Place};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Row {
    /// One of those that come before the files.
    Preamble(u32),
    Gap,
    Heading(u32),
    Code(Code),
    Comment(u32),
    /// Ends a file that the diff had no room for.
    Cut(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Code {
    pub lines: Lines,
    /// Of a very long line.
    pub piece: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lines {
    Wide(u32),
    Left(u32),
    Right(u32),
    Both(u32, u32),
}

impl Lines {
    /// The left one first. A line on its own is given twice.
    pub fn both(self) -> [usize; 2] {
        match self {
            Self::Wide(line) | Self::Left(line) | Self::Right(line) => [line as usize; 2],
            Self::Both(left, right) => [left as usize, right as usize],
        }
    }
}

/// Adds the rows of the file with this index, from its heading on.
pub fn add_file(rows: &mut Vec<Row>, patch: &Patch, index: usize, look: Look, comments: &[Comment]) {
    let file = &patch.files[index];
    let comments: Vec<_> =
        (0..).zip(comments).filter(|(_, comment)| comment.place.path == file.path).collect();
    let comments_at = |rows: &mut Vec<Row>, place: Option<Place>| {
        let here = comments.iter().filter(|(_, comment)| Some(&comment.place) == place.as_ref());
        rows.extend(here.map(|(index, _)| Row::Comment(*index)));
    };
    rows.push(Row::Heading(index as u32));
    comments_at(rows, Some(Place { path: file.path.clone(), line: None }));
    let may_have_comment = |line: &usize| {
        let mut numbers = comments.iter().filter_map(|(_, comment)| comment.place.line.as_ref());
        numbers.any(|quoted| patch.lines[*line].numbers.contains(&quoted.number))
    };
    let mut add = |lines: Lines| {
        let [left, right] = lines.both();
        let pieces = glyphs::pieces(patch.text(left)).max(glyphs::pieces(patch.text(right)));
        rows.extend((0..pieces).map(|piece| Row::Code(Code { lines, piece })));
        if !comments.is_empty() {
            for line in (left != right).then_some(left).into_iter().chain([right]).filter(may_have_comment) {
                comments_at(rows, Place::of_line(patch, line));
            }
        }
    };
    match look {
        Look::Folded => {}
        // A file that is all new, or all gone, would leave half of the screen empty.
        Look::SideBySide if has_two_sides(patch, file) => side_by_side(patch, file.lines.clone(), add),
        Look::SideBySide | Look::Unified => file.lines.clone().for_each(|line| add(Lines::Wide(line as u32))),
    }
    rows.extend(file.missing.map(|_| Row::Cut(index as u32)));
}

#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    Folded,
    Unified,
    SideBySide,
}

fn has_two_sides(patch: &Patch, file: &File) -> bool {
    let has = |side: usize| patch.lines[file.lines.clone()].iter().any(|line| line.numbers[side] > 0);
    has(0) && has(1)
}

fn side_by_side(patch: &Patch, mut lines: Range<usize>, mut add: impl FnMut(Lines)) {
    while !lines.is_empty() {
        let [removed, mut added] = patch.block(lines.start);
        let line = lines.start as u32;
        if removed.is_empty() && added.is_empty() {
            add(if patch.lines[lines.start].kind == Kind::Same {
                Lines::Both(line, line)
            } else {
                Lines::Wide(line)
            });
        }
        lines.start = added.end.max(lines.start + 1);
        for left in removed {
            match patch.partner(left) {
                Some(right) => {
                    (added.start..right).for_each(|alone| add(Lines::Right(alone as u32)));
                    add(Lines::Both(left as u32, right as u32));
                    added.start = right + 1;
                }
                None => add(Lines::Left(left as u32)),
            }
        }
        added.for_each(|alone| add(Lines::Right(alone as u32)));
    }
}
