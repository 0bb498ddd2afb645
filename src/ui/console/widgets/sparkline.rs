//! A row of small bars, one for each value.
//! It never shows a little as nothing.

use ratatui::style::{Color, Style};
use ratatui::text::Span;

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// Only zero is the lowest bar, so that a little never looks like nothing.
pub fn sparkline(values: &[u64]) -> String {
    let most = values.iter().copied().max().unwrap_or(0).max(1) as f64;
    values.iter().map(|value| level(*value as f64 / most)).collect()
}

/// One bar, for a share from 0 to 1.
pub fn level(share: f64) -> char {
    BARS[((share * 7.0).ceil() as usize).min(7)]
}

/// A cell of the selected row, which is in reverse video. There a bar would take the colour of the terminal's
/// background, and read as a hole. So it keeps its own colour or, with none, is left out.
pub fn on_selection(cell: Span<'static>) -> Span<'static> {
    match cell.style.fg {
        _ if !cell.content.chars().all(|glyph| BARS.contains(&glyph)) => cell.style(Style::new()),
        Some(Color::Reset) | None => Span::default(),
        Some(colour) => cell.style(Style::new().bg(colour)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sparkline_tells_a_little_from_nothing() {
        assert_eq!(sparkline(&[0, 1, 500, 1000]), "▁▂▅█");
        assert_eq!(sparkline(&[0, 0]), "▁▁");
    }
}
