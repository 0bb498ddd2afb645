//! How the screen is divided.
//! It draws nothing, so that a key can ask how much room a page has.

use ratatui::layout::{Constraint, Layout, Margin, Position, Rect, Size};

use crate::base::text;

/// Of the dialog that asks for a confirmation, with its frame.
pub const QUESTION_WIDTH: u16 = 64;

/// The header, the tab bar, the body and the footer.
pub fn regions(area: Rect) -> [Rect; 4] {
    area.layout(&Layout::vertical([
        Constraint::Length(1),
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
    ]))
}

/// The room for text in a full-screen page.
pub fn page_area(size: Size) -> Rect {
    regions(Rect::from((Position::ORIGIN, size)))[2].inner(Margin::new(2, 1))
}

/// How far a page key moves. One row stays in sight.
pub fn rows_a_page(size: Size) -> usize {
    usize::from(page_area(size).height).saturating_sub(1).max(1)
}

/// A confirmation does not scroll.
pub fn shows_whole_question(size: Size, question: &str) -> bool {
    let width = size.width.min(QUESTION_WIDTH).saturating_sub(4);
    text::wrap(question, width.into()).len() + 2 <= page_area(size).height.into()
}
