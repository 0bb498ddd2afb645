//! Marks what a search looks for, in reverse video, which needs no colour.
//! It never looks beyond what is drawn.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use crate::base::text;

/// Works on what is drawn, so it serves every kind of page alike.
pub fn mark(buffer: &mut Buffer, area: Rect, words: &str) {
    let needle = text::fold(words);
    for row in area.intersection(buffer.area).rows().filter(|_| !needle.is_empty()) {
        // The folded text of the row, and the column of each of its bytes.
        let (mut folded, mut columns, mut x) = (String::new(), Vec::new(), row.x);
        while x < row.right() {
            let symbol = buffer[(x, row.y)].symbol();
            folded.push_str(&text::fold(symbol));
            columns.resize(folded.len(), x);
            x += symbol.width().max(1) as u16;
        }
        for (at, found) in folded.match_indices(&needle) {
            let (first, last) = (columns[at], columns[at + found.len() - 1]);
            buffer.set_style(Rect { x: first, width: last - first + 1, ..row }, Style::new().reversed());
        }
    }
}

#[cfg(test)]
mod tests {
    use ratatui::style::Modifier;

    use super::*;

    #[test]
    fn a_match_is_marked_where_it_is_drawn() {
        let mut buffer = Buffer::with_lines(["日本 Été été"]);
        let area = buffer.area;
        mark(&mut buffer, area, "ete");
        let marked = buffer
            .content
            .iter()
            .map(|cell| if cell.modifier.contains(Modifier::REVERSED) { '^' } else { ' ' });
        assert_eq!(marked.collect::<String>(), "     ^^^ ^^^");
    }
}
