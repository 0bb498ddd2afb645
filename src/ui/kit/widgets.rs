//! The frames, hints and text fields that give every screen the same look.

use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding};
use tui_textarea::{TextArea, WrapMode};

use super::theme::Theme;
use crate::base::text;

/// A rounded frame with a title. The focused one takes the accent colour.
pub fn panel(theme: &Theme, title: &str, focused: bool) -> Block<'static> {
    let title_style = if focused { theme.accent } else { Style::reset().bold() };
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(if focused { theme.accent.not_bold() } else { theme.border })
        .padding(Padding::horizontal(1))
        .title(Span::styled(format!(" {} ", text::one_line(title)), title_style))
}

/// As many `key label` hints as fit in `width`. The last `kept` always show.
pub fn hints(theme: &Theme, hints: &[(String, &str)], kept: usize, width: u16) -> Line<'static> {
    let spans = |(key, label): &(String, &str)| {
        [Span::styled(format!(" {key} "), theme.accent), Span::styled(format!("{label} "), theme.muted)]
    };
    let (others, last) = hints.split_at(hints.len().saturating_sub(kept));
    let mut room =
        usize::from(width).saturating_sub(last.iter().flat_map(spans).map(|span| span.width()).sum());
    let fitting = others.iter().map(spans).take_while(|hint| {
        room.checked_sub(hint.iter().map(Span::width).sum()).inspect(|left| room = *left).is_some()
    });
    fitting.chain(last.iter().map(spans)).flatten().collect()
}

/// A box of at most `width` by `height` in the middle of `area`.
pub fn centred(area: Rect, width: u16, height: u16) -> Rect {
    area.centered(Constraint::Length(width.min(area.width)), Constraint::Length(height.min(area.height)))
}

/// Other people's text, made visible and wrapped.
pub fn paragraph(content: &str, width: u16, style: Style) -> Vec<Line<'static>> {
    text::wrap(content, width.into()).into_iter().map(|row| Line::styled(row, style)).collect()
}

/// An empty multi-line editor that wraps.
pub fn editor(theme: &Theme, placeholder: &str) -> TextArea<'static> {
    let mut editor = TextArea::default();
    editor.set_wrap_mode(WrapMode::WordOrGlyph);
    editor.set_cursor_line_style(Style::new());
    editor.set_placeholder_text(placeholder);
    editor.set_placeholder_style(theme.muted);
    editor
}
