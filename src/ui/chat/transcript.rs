//! The rows that show a conversation, and which of them are on screen.
//! An entry is laid out again only when it or the width changes.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::keys::{self, Action};
use super::markdown;
use super::thread::Thread;
use crate::base::language::{t, tr, translate};
use crate::base::text;
use crate::cell::gateway::{Entry, ToolCall};
use crate::ui::kit::{Theme, widgets};

const MARGIN: u16 = 2;
/// What stays of a folded text: its verdict is often at its end.
const HEAD_ROWS: usize = 2;
const TAIL_ROWS: usize = 3;

#[derive(Default)]
pub(super) struct Transcript {
    /// The first row on screen; absent while following the end.
    pub top: Option<usize>,
    /// Tools show all of their output.
    pub unfolded: bool,
    blocks: Vec<(Entry, Vec<Line<'static>>)>,
    /// The width and the folding that `blocks` were made for.
    shape: (u16, bool),
}

impl Transcript {
    pub(super) fn lay_out(&mut self, thread: &Thread, theme: &Theme, width: u16) {
        let (rows_before, first_before) = (self.rows().count(), self.blocks.first().map(|(e, _)| e.clone()));
        if std::mem::replace(&mut self.shape, (width, self.unfolded)) != self.shape {
            self.blocks.clear();
        }
        let tail = thread.tail();
        let entries = || thread.entries.iter().chain(&tail);
        let unchanged = entries().zip(&self.blocks).take_while(|(entry, (drawn, _))| *entry == drawn).count();
        self.blocks.truncate(unchanged);
        let width = width.saturating_sub(MARGIN).max(1);
        self.blocks
            .extend(entries().skip(unchanged).map(|e| (e.clone(), block(e, theme, width, self.unfolded))));
        // When the start of the history moves, the reader's place is counted from its end.
        if first_before.as_ref() != entries().next() {
            self.top = self.top.map(|top| (top + self.rows().count()).saturating_sub(rows_before));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub(super) fn visible(&self, height: usize) -> Vec<Line<'static>> {
        self.rows().skip(self.first_row(height)).take(height).cloned().collect()
    }

    /// True when the first row was already on screen.
    pub(super) fn scroll(&mut self, rows: isize, height: usize) -> bool {
        let from = self.first_row(height);
        self.top = Some(from.saturating_add_signed(rows)).filter(|top| *top < self.last_top(height));
        from == 0
    }

    fn first_row(&self, height: usize) -> usize {
        self.top.unwrap_or(usize::MAX).min(self.last_top(height))
    }

    fn last_top(&self, height: usize) -> usize {
        self.rows().count().saturating_sub(height)
    }

    /// Each block starts with a blank row, which the first does not need.
    fn rows(&self) -> impl Iterator<Item = &Line<'static>> {
        self.blocks.iter().flat_map(|(_, rows)| rows).skip(1)
    }
}

/// Only this margin says who speaks, and no text can write in it.
fn block(entry: &Entry, theme: &Theme, width: u16, unfolded: bool) -> Vec<Line<'static>> {
    let (mark, style, rows) = match entry {
        Entry::Employee(said) => ("›", theme.accent, widgets::paragraph(said, width, Style::new().bold())),
        Entry::Assistant(said) => (" ", Style::new(), markdown::rows(said, theme, width)),
        Entry::Failure(reason) => ("✗", theme.bad, widgets::paragraph(&translate(reason), width, theme.bad)),
        Entry::Note(note) => ("·", theme.muted, widgets::paragraph(note, width, theme.muted)),
        Entry::Tool(call) => {
            let (mark, style) = match (&call.output, call.failed) {
                (None, _) => ("▸", theme.warn),
                (Some(_), false) => ("✓", theme.good),
                (Some(_), true) => ("✗", theme.bad),
            };
            (mark, style, tool(call, theme, width, unfolded))
        }
    };
    let marks = std::iter::once(mark).chain(std::iter::repeat(" "));
    let marked = rows.into_iter().zip(marks).map(|(row, mark)| {
        let spans = row.spans.into_iter().map(|span| Span::styled(span.content, row.style.patch(span.style)));
        Line::from_iter([Span::styled(format!("{mark} "), style)].into_iter().chain(spans))
    });
    [Line::default()].into_iter().chain(marked).collect()
}

fn tool(call: &ToolCall, theme: &Theme, width: u16, unfolded: bool) -> Vec<Line<'static>> {
    let fold = |mut rows: Vec<Line<'static>>| {
        if !unfolded && rows.len() > HEAD_ROWS + TAIL_ROWS + 1 {
            let hidden = rows.drain(HEAD_ROWS..rows.len() - TAIL_ROWS).count() as u64;
            let (hidden, key) =
                (text::count(hidden, tr("more line", "line")), keys::name(Action::ToolDetail));
            let fold = t!("… {hidden} ({key} shows them)", "… encore {hidden} ({key} les montre)");
            rows.insert(HEAD_ROWS, Line::styled(fold, theme.muted.italic()));
        }
        rows
    };
    let mut rows = fold(widgets::paragraph(&format!("{}  {}", call.name, call.subject), width, theme.info));
    if let Some(output) = call.output.as_deref().map(str::trim_end).filter(|output| !output.is_empty()) {
        for mut row in fold(widgets::paragraph(output, width.saturating_sub(MARGIN), theme.muted)) {
            row.spans.insert(0, Span::styled("│ ", theme.border));
            rows.push(row);
        }
    }
    rows
}
