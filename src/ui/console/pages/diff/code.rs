//! Draws one row of code: its numbers, its sign, its syntax colours and its changed words.
//! The sign alone says what changed, so nothing is lost without colour.

use std::borrow::Cow;
use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::colours::Colours;
use super::glyphs::{self, Look};
use super::rows::{Code, Lines};
use super::words;
use crate::base::language::translate;
use crate::model::patch::{Kind, Patch};
use crate::ui::console::syntax::Token;
use crate::ui::kit::Theme;

/// In a narrower pane, a line has one number, and not two.
const WIDTH_FOR_TWO_NUMBERS: usize = 72;

pub struct Painter<'a> {
    pub theme: &'a Theme,
    pub patch: &'a Patch,
    pub colours: &'a Colours,
    /// Of the highest line number.
    pub digits: usize,
    pub width: usize,
}

/// Where one line goes.
#[derive(Clone, Copy)]
struct Column {
    width: usize,
    /// Which of the line's numbers it shows, or else both.
    side: Option<usize>,
}

impl Painter<'_> {
    pub fn height(&self, Code { lines, piece }: Code) -> usize {
        let height = |(line, column): (Option<usize>, Column)| {
            let text = &self.text(line?);
            Some(glyphs::height(text, glyphs::piece(text, piece), self.room(column)))
        };
        self.columns(lines).into_iter().filter_map(height).max().unwrap_or(1)
    }

    pub fn paint(&self, Code { lines, piece }: Code) -> Vec<Line<'static>> {
        let paint = |(line, column): (Option<usize>, Column)| {
            (line.map(|line| self.column(line, piece, column)).unwrap_or_default(), column.width)
        };
        let columns: Vec<_> = self.columns(lines).into_iter().map(paint).collect();
        let height = columns.iter().map(|(rows, _)| rows.len()).max().unwrap_or(1);
        let mut painted = vec![Line::default(); height];
        for (index, (rows, width)) in columns.into_iter().enumerate() {
            let blanks = std::iter::repeat_with(|| vec![Span::raw(" ".repeat(width))]);
            for (line, row) in painted.iter_mut().zip(rows.into_iter().chain(blanks)) {
                line.spans
                    .extend((index > 0).then(|| Span::styled("│", self.theme.border)).into_iter().chain(row));
            }
        }
        painted
    }

    fn columns(&self, lines: Lines) -> Vec<(Option<usize>, Column)> {
        let [left, right] = lines.both();
        let half = self.width.saturating_sub(1) / 2;
        let halves = |left, right| {
            let column = |side| Column { width: half, side: Some(side) };
            vec![(left, column(0)), (right, column(1))]
        };
        match lines {
            Lines::Wide(_) => {
                let side = usize::from(self.patch.lines[left].kind != Kind::Removed);
                vec![(
                    Some(left),
                    Column { width: self.width, side: (self.width < WIDTH_FOR_TWO_NUMBERS).then_some(side) },
                )]
            }
            Lines::Left(_) => halves(Some(left), None),
            Lines::Right(_) => halves(None, Some(right)),
            Lines::Both(..) => halves(Some(left), Some(right)),
        }
    }

    /// A note is Git's or ours, since each line of a file has a sign before it.
    fn text(&self, line: usize) -> Cow<'_, str> {
        let text = self.patch.text(line);
        match text.strip_prefix("\\ ").filter(|_| self.patch.lines[line].kind == Kind::Note) {
            Some(note) => format!("\\ {}", translate(note)).into(),
            None => text.into(),
        }
    }

    /// What the numbers and the sign leave.
    fn room(&self, Column { width, side }: Column) -> usize {
        width.saturating_sub((self.digits + 1) * if side.is_some() { 1 } else { 2 } + 1).max(2)
    }

    fn column(&self, line: usize, piece: u32, column: Column) -> Vec<Vec<Span<'static>>> {
        let (theme, text, room) = (self.theme, &*self.text(line), self.room(column));
        let (kind, numbers) = (self.patch.lines[line].kind, self.patch.lines[line].numbers);
        let (sign, ink, band) = match kind {
            Kind::Added => ("+", theme.good, theme.added),
            Kind::Removed => ("-", theme.bad, theme.removed),
            Kind::Same | Kind::Hunk | Kind::Note => (" ", theme.muted, Style::new()),
        };
        // With no band behind it, a changed line is told from the others by the colour of its text.
        let has_band = band.bg.is_some();
        let plain = if has_band || kind == Kind::Same { band } else { ink };
        let tokens = self.colours.of(self.patch, line).filter(|_| has_band || kind != Kind::Removed);
        let changed = self.changed_words(line, piece);
        let style = |glyph: &glyphs::Glyph| match glyph.look {
            Look::Spelled => theme.warn.bold().reversed(),
            _ if changed.iter().any(|words| words.contains(&glyph.at)) => ink.reversed(),
            Look::OddSpace => plain.patch(theme.warn).underlined(),
            Look::Return => plain.patch(theme.muted),
            Look::Plain => {
                let token = tokens
                    .and_then(|tokens| tokens[..tokens.partition_point(|(at, _)| *at <= glyph.at)].last());
                token.map_or(plain, |(_, token)| plain.patch(self.style_of(*token)))
            }
        };
        let numbers = column.side.map_or(&numbers[..], |side| &numbers[side..=side]);
        let row = |(index, row): (usize, Vec<glyphs::Glyph>)| {
            let is_first = index == 0 && piece == 0;
            let number =
                |number: &u32| if is_first && *number > 0 { number.to_string() } else { String::new() };
            let gutter: String =
                numbers.iter().map(|at| format!("{:>1$} ", number(at), self.digits)).collect();
            let sign = if is_first || row.is_empty() { sign } else { "↪" };
            let mut spans =
                vec![Span::styled(gutter, band.patch(ink)), Span::styled(sign, band.patch(ink).bold())];
            for run in row.chunk_by(|one, other| style(one) == style(other)) {
                spans.push(Span::styled(
                    run.iter().map(|glyph| &*glyph.text).collect::<String>(),
                    style(&run[0]),
                ));
            }
            spans.push(Span::styled(
                " ".repeat(room.saturating_sub(row.iter().map(|glyph| glyph.width).sum())),
                band,
            ));
            spans
        };
        glyphs::rows(text, glyphs::piece(text, piece), room).into_iter().enumerate().map(row).collect()
    }

    fn changed_words(&self, line: usize, piece: u32) -> Vec<Range<usize>> {
        let Some(partner) = self.patch.partner(line) else { return Vec::new() };
        let [before, after] = [line.min(partner), line.max(partner)].map(|line| self.patch.text(line));
        let [old, new] = [before, after].map(|text| glyphs::piece(text, piece));
        let [in_old, in_new] = words::changed(&before[old.clone()], &after[new.clone()]);
        let (start, words) = if line < partner { (old.start, in_old) } else { (new.start, in_new) };
        words.into_iter().map(|words| start + words.start..start + words.end).collect()
    }

    fn style_of(&self, token: Token) -> Style {
        match token {
            Token::Plain => Style::new(),
            Token::Comment => self.theme.muted,
            Token::Text | Token::Constant => self.theme.accent.not_bold(),
            Token::Keyword => self.theme.info,
            Token::Name => Style::new().bold(),
        }
    }
}
