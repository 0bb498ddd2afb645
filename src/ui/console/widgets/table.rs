//! Columns: how wide each is, which give way on a narrow screen, and one row drawn in them.
//! It knows nothing of picks, filters or marks.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Span;

use crate::base::text;

/// The width of a column that is left out.
pub const HIDDEN: u16 = u16::MAX;
const WIDEST: usize = 20;

/// A heading and a width; width 0 takes what is left.
pub type Column = (&'static str, u16);

/// As wide as its heading and its widest cell. With no heading and nothing in it, it is left out.
pub fn fitted(heading: &'static str, cells: impl Iterator<Item = Span<'static>>) -> Column {
    match cells.map(|cell| cell.width()).fold(heading.chars().count(), usize::max) {
        0 => (heading, HIDDEN),
        widest => (heading, widest.min(WIDEST) as u16),
    }
}

/// What the column of width 0 would get, in `width`.
pub fn left_over(columns: &[Column], width: u16) -> u16 {
    let shown = columns.iter().filter(|(_, width)| !matches!(*width, HIDDEN | 0));
    width.saturating_sub(shown.map(|(_, width)| width + 1).sum())
}

/// Gives each column a second space after it, if the column of width 0 keeps `least`.
pub fn air(columns: &mut [Column], width: u16, least: u16) {
    if left_over(columns, width) >= least + columns.len() as u16 {
        columns
            .iter_mut()
            .filter(|(_, width)| !matches!(*width, HIDDEN | 0))
            .for_each(|(_, width)| *width += 1);
    }
}

pub struct Table<const N: usize> {
    /// Where each column starts, and its width.
    places: [Option<(u16, u16)>; N],
    right: u16,
    elastic: Option<usize>,
}

impl<const N: usize> Table<N> {
    pub fn new(columns: &[Column; N], area: Rect) -> Self {
        let shown = columns.iter().filter(|(_, width)| *width != HIDDEN);
        let widths = shown
            .map(|(_, width)| if *width == 0 { Constraint::Fill(1) } else { Constraint::Length(*width) });
        let areas = Layout::horizontal(widths).spacing(1).split(area);
        let mut areas = areas.iter().map(|area| (area.x, area.width));
        Self {
            places: columns.map(|(_, width)| if width == HIDDEN { None } else { areas.next() }),
            right: area.right(),
            elastic: columns.iter().position(|(_, width)| *width == 0),
        }
    }

    /// The column of width 0 runs on to the right edge in a row that has nothing after it.
    pub fn draw_row(&self, frame: &mut Frame, row: Rect, cells: [Span<'static>; N]) {
        let last = cells
            .iter()
            .zip(self.places)
            .rposition(|(cell, place)| place.is_some() && !cell.content.is_empty());
        for (at, (cell, place)) in cells.into_iter().zip(self.places).enumerate() {
            let Some((x, width)) = place else { continue };
            let width = if Some(at) == self.elastic && Some(at) == last {
                self.right.saturating_sub(x)
            } else {
                width
            };
            frame.render_widget(
                Span::styled(text::fit(&cell.content, width.into()), cell.style),
                Rect { x, width, ..row },
            );
        }
    }
}
