//! Collects the rows of a page, wrapped to its width.
//! Text that goes through it never reaches the terminal as anything but text.

use ratatui::style::Style;
use ratatui::text::Line;

use crate::ui::kit::{Theme, widgets};

pub(super) struct Writer<'a> {
    pub theme: &'a Theme,
    pub width: u16,
    pub rows: Vec<Line<'static>>,
}

impl Writer<'_> {
    pub(super) fn say(&mut self, content: &str, style: Style) {
        self.rows.extend(widgets::paragraph(content, self.width, style));
    }

    pub(super) fn aside(&mut self, content: &str) {
        self.say(content, self.theme.muted);
    }

    pub(super) fn heading(&mut self, title: &str) {
        self.say(&format!("\n{title}"), self.theme.accent);
    }
}
