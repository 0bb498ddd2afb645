//! Turns a line of code into what is drawn, and breaks it into rows.
//! Every byte takes room on screen: what would draw nothing, or move the cursor, is spelled out.

use std::borrow::Cow;
use std::ops::Range;

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::base::text;

const TAB_STOP: usize = 4;
/// No letter or emoji takes more characters, and a terminal may not draw those that follow.
const LONGEST_GLYPH: usize = 10;
/// In bytes. A longer line is handled piece by piece, so that its length never shows in the time of a frame.
const PIECE: usize = 2000;

pub struct Glyph<'a> {
    /// The byte of the line that it stands for.
    pub at: usize,
    pub text: Cow<'a, str>,
    pub width: usize,
    pub look: Look,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    Plain,
    Spelled,
    /// It looks like a space, and is not one.
    OddSpace,
    /// The carriage return of a Windows line end.
    Return,
}

pub fn pieces(line: &str) -> u32 {
    line.len().div_ceil(PIECE).max(1) as u32
}

/// Empty past the end of the line.
pub fn piece(line: &str, piece: u32) -> Range<usize> {
    let [start, end] = [piece, piece + 1].map(|piece| line.floor_char_boundary(piece as usize * PIECE));
    start..end
}

/// There is always one row, even for an empty line.
pub fn rows(line: &str, part: Range<usize>, width: usize) -> Vec<Vec<Glyph<'_>>> {
    let (mut rows, mut row, mut column) = (Vec::new(), Vec::new(), 0);
    for (at, grapheme) in line[part.clone()].grapheme_indices(true) {
        let at = part.start + at;
        let mut place = |text, width_of_it: usize, look| {
            if column + width_of_it > width && column > 0 {
                rows.push(std::mem::take(&mut row));
                column = 0;
            }
            column += width_of_it;
            row.push(Glyph { at, text, width: width_of_it, look });
            column
        };
        match grapheme {
            "\t" => while place(Cow::Borrowed(" "), 1, Look::Plain) % TAB_STOP.min(width.max(1)) != 0 {},
            "\r" if at + 1 == line.len() => drop(place(Cow::Borrowed("^M"), 2, Look::Return)),
            _ if is_hiding(grapheme) => {
                for letter in grapheme.chars().flat_map(|letter| spelled(letter).into_bytes()) {
                    place(Cow::Owned(char::from(letter).into()), 1, Look::Spelled);
                }
            }
            _ => {
                let is_odd_space = !grapheme.is_ascii() && grapheme.starts_with(is_blank);
                place(
                    Cow::Borrowed(grapheme),
                    grapheme.width(),
                    if is_odd_space { Look::OddSpace } else { Look::Plain },
                );
            }
        }
    }
    rows.push(row);
    rows
}

/// As `rows(..).len()`, and quick for most lines.
pub fn height(line: &str, part: Range<usize>, width: usize) -> usize {
    match line[part.clone()].bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        true => part.len().div_ceil(width.max(1)).max(1),
        false => rows(line, part, width).len(),
    }
}

/// A file's name, in which even a tab or a line feed is spelled out.
pub fn name(path: &str) -> String {
    let is_odd = |grapheme: &str| is_hiding(grapheme) || grapheme != " " && grapheme.starts_with(is_blank);
    let shown = |grapheme: &str| {
        if is_odd(grapheme) { grapheme.chars().map(spelled).collect() } else { grapheme.to_owned() }
    };
    let name: String = path.graphemes(true).map(shown).collect();
    if name.starts_with(' ') || name.ends_with(' ') { format!("\"{name}\"") } else { name }
}

fn spelled(letter: char) -> String {
    if letter.is_ascii_graphic() { letter.into() } else { format!("<U+{:04X}>", u32::from(letter)) }
}

fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || letter == '\u{2800}'
}

/// A joiner is at home in an emoji. In a word, it makes two names that look the same.
fn is_hiding(grapheme: &str) -> bool {
    if let [byte] = grapheme.as_bytes() {
        return byte.is_ascii_control();
    }
    let is_emoji = || {
        grapheme.starts_with(|first: char| first.general_category() == GeneralCategory::OtherSymbol)
            && text::visible(grapheme) == grapheme
    };
    grapheme.width() == 0
        || grapheme.chars().count() > LONGEST_GLYPH
        || grapheme.contains(text::is_hidden) && !is_emoji()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn shown(line: &str, width: usize) -> Vec<String> {
        let row = |row: Vec<Glyph>| row.into_iter().map(|glyph| glyph.text.into_owned()).collect();
        rows(line, 0..line.len(), width).into_iter().map(row).collect()
    }

    #[test]
    fn what_a_terminal_would_obey_or_hide_is_spelled_out() {
        assert_eq!(shown("a\tb\rc\0\x1b[2K\r", 99), ["a   b<U+000D>c<U+0000><U+001B>[2K^M"]);
        assert_eq!(shown("\u{301}x\u{202e}é\u{200d}", 99), ["<U+0301>x<U+202E><U+00E9><U+200D>"]);
        assert_eq!(shown("e\u{301} 👩\u{200d}💻", 99), ["e\u{301} 👩\u{200d}💻"]);
        assert_eq!(name("a\nb\u{a0}c "), "\"a<U+000A>b<U+00A0>c \"");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn each_row_fits_and_no_letter_is_lost(line in "[ab \t日\u{301}\u{200b}\r]{0,60}", width in 2usize..20) {
            let rows = shown(&line, width);
            prop_assert!(rows.iter().all(|row| row.width() <= width));
            prop_assert_eq!(rows.len(), height(&line, 0..line.len(), width));
            prop_assert_eq!(rows.concat().matches(['a', 'b']).count(), line.matches(['a', 'b']).count());
        }
    }
}
