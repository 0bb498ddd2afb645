//! Collects the rows of a page, wrapped to its width.
//! Text that goes through it never reaches the terminal as anything but text.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::base::language::tr;
use crate::base::text;
use crate::ui::chat::event::Answer;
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

    /// With `margin` before the first row, and blanks before the others.
    pub(super) fn hang(&mut self, margin: Span<'static>, content: &str, style: Style) {
        let blank = Span::raw(" ".repeat(margin.width()));
        let rows = text::wrap(content, usize::from(self.width).saturating_sub(margin.width()));
        let margins = [margin].into_iter().chain(std::iter::repeat(blank));
        self.rows.extend(
            margins.zip(rows).map(|(margin, row)| Line::from(vec![margin, Span::styled(row, style)])),
        );
    }

    /// Gives an answer that has come, or says why there is none.
    pub(super) fn answered<'a, T>(&mut self, answer: Option<&'a Answer<T>>) -> Option<&'a T> {
        match answer {
            Some(Ok(answer)) => return Some(answer),
            Some(Err(reason)) => self.say(reason, self.theme.bad),
            None => self.aside(tr("Loading…", "Chargement…")),
        }
        None
    }

    pub(super) fn heading(&mut self, title: &str) {
        self.say(&format!("\n{title}"), self.theme.accent);
    }
}
