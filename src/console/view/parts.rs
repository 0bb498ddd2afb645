//! The tables, badges and lists of facts that every view is made of.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Row, Table};

use crate::protocol::{CycleState, Facts, MissionState, Severity};
use crate::screen::{Theme, widgets};
use crate::teinte::Teinte;
use crate::text;

const LABEL_WIDTH: usize = 11;

/// Outside text, on one line.
pub fn plain(content: impl ToString) -> Span<'static> {
    Span::raw(text::one_line(&content.to_string()))
}

/// A state, with a sign that says it without colour.
pub fn badge(sign: &str, word: impl std::fmt::Display, style: Style) -> Span<'static> {
    Span::styled(format!("{sign} {word}"), style)
}

pub fn teinte(theme: &Theme, teinte: &Teinte) -> Span<'static> {
    match teinte.provenance() {
        [] => Span::default(),
        _ => Span::styled(teinte.to_string(), if teinte.is_public() { theme.warn } else { theme.muted }),
    }
}

pub fn severity(theme: &Theme, severity: Severity) -> Span<'static> {
    match severity {
        Severity::Notice => badge("·", severity, theme.info),
        Severity::Warning => badge("!", severity, theme.warn),
        Severity::Critical => badge("✗", severity, theme.bad),
    }
}

pub fn cycle_badge(theme: &Theme, state: CycleState) -> Span<'static> {
    match state {
        CycleState::Running => badge("▶", "in flight", theme.info),
        CycleState::Done => badge("✓", state, theme.good),
        CycleState::Failed => badge("✗", state, theme.bad),
        CycleState::Stopped => badge("■", state, theme.muted),
        CycleState::Deferred => badge("◐", state, theme.warn),
        CycleState::Interrupted => badge("!", state, theme.warn),
    }
}

pub fn mission_badge(theme: &Theme, state: MissionState) -> Span<'static> {
    match state {
        MissionState::Proposed => badge("◆", state, theme.accent),
        MissionState::Approved => badge("◇", state, theme.info),
        MissionState::Scheduled => badge("↻", state, theme.info),
        MissionState::Running => badge("▶", state, theme.info),
        MissionState::Done => badge("✓", state, theme.good),
        MissionState::Failed => badge("✗", state, theme.bad),
        MissionState::Rejected | MissionState::Stopped => badge("■", state, theme.muted),
    }
}

/// A list over its detail. The list takes what it needs, up to two fifths.
pub fn list_over_detail(area: Rect, rows: usize) -> [Rect; 2] {
    let needed = u16::try_from(rows + 3).unwrap_or(u16::MAX).max(5);
    area.layout(&Layout::vertical([
        Constraint::Length(needed.min((area.height * 2 / 5).max(5))),
        Constraint::Fill(1),
    ]))
}

pub struct List<'a, T, const N: usize> {
    pub title: &'a str,
    pub rows: &'a [T],
    pub picked: Option<&'a T>,
    /// A heading and a width; width 0 takes what is left.
    pub columns: [(&'static str, u16); N],
    pub empty: &'a str,
}

impl<T, const N: usize> List<'_, T, N> {
    /// Builds only the rows that are on screen, around the picked one.
    pub fn draw(
        self,
        theme: &Theme,
        frame: &mut Frame,
        area: Rect,
        cells: impl Fn(&T) -> [Span<'static>; N],
    ) {
        if self.rows.is_empty() {
            return panel(theme, frame, area, self.title, |width| {
                widgets::paragraph(self.empty, width, theme.muted)
            });
        }
        let block = widgets::panel(theme, self.title, self.picked.is_some());
        let headed = self.columns.iter().any(|(heading, _)| !heading.is_empty());
        let room = usize::from(block.inner(area).height).saturating_sub(headed.into());
        let picked = self.picked.and_then(|picked| self.rows.element_offset(picked));
        let first = picked.unwrap_or(0).saturating_sub(room / 2).min(self.rows.len().saturating_sub(room));
        let rows =
            self.rows.iter().enumerate().skip(first).take(room).map(|(at, row)| match Some(at) == picked {
                true => Row::new(cells(row).map(|cell| cell.style(Style::new()))).style(theme.selected),
                false => Row::new(cells(row)),
            });
        let widths = self
            .columns
            .map(|(_, width)| if width == 0 { Constraint::Fill(1) } else { Constraint::Length(width) });
        let count = format!(" {} of {} ", picked.map_or(room, |at| at + 1), self.rows.len());
        let block = if self.rows.len() > room {
            block.title_bottom(Line::styled(count, theme.muted).right_aligned())
        } else {
            block
        };
        let table = Table::new(rows, widths).block(block);
        let header = Row::new(self.columns.map(|(heading, _)| heading)).style(theme.muted);
        frame.render_widget(if headed { table.header(header) } else { table }, area);
    }
}

/// A frame around lines that are made for its width.
pub fn panel(
    theme: &Theme,
    frame: &mut Frame,
    area: Rect,
    title: &str,
    lines: impl FnOnce(u16) -> Vec<Line<'static>>,
) {
    let block = widgets::panel(theme, title, false);
    frame.render_widget(Paragraph::new(lines(block.inner(area).width)).block(block), area);
}

pub fn facts(theme: &Theme, facts: Facts, width: u16) -> Vec<Line<'static>> {
    let filled = facts.into_iter().filter(|(_, value)| !value.is_empty());
    let rows = |(label, value): (&str, String)| {
        let style = match label {
            "seal" if value.starts_with("BROKEN") => theme.bad,
            "reason" | "waits for" | "Teinte" | "results" | "vitals" => theme.warn,
            _ => Style::new(),
        };
        hanging(Span::styled(format!("{label:LABEL_WIDTH$}"), theme.muted), &value, width, style)
    };
    filled.flat_map(rows).collect()
}

/// Wrapped text, with `lead` before its first row and blanks before the others.
pub fn hanging(lead: Span<'static>, content: &str, width: u16, style: Style) -> Vec<Line<'static>> {
    let blank = Span::raw(" ".repeat(lead.width()));
    let rows = text::wrap(content, usize::from(width).saturating_sub(lead.width()));
    let leads = [lead].into_iter().chain(std::iter::repeat(blank));
    leads.zip(rows).map(|(lead, row)| Line::from(vec![lead, Span::styled(row, style)])).collect()
}

/// A gauge of `length` cells, filled to `share` of it.
pub fn bar(theme: &Theme, share: f64, length: usize) -> [Span<'static>; 2] {
    let filled = ((share * length as f64).ceil() as usize).min(length);
    let style = if share > 0.9 { theme.warn } else { theme.good };
    [Span::styled("█".repeat(filled), style), Span::styled("░".repeat(length - filled), theme.border)]
}

pub fn heading(theme: &Theme, title: &str, width: u16) -> Line<'static> {
    let title = Span::styled(format!("{title} "), theme.accent);
    let rule = Span::styled("─".repeat(usize::from(width).saturating_sub(title.width())), theme.border);
    Line::from(vec![title, rule])
}

/// The width of a column that shows all of its longest name.
pub fn name_width<'a>(names: impl Iterator<Item = &'a str>) -> u16 {
    names.map(str::len).max().unwrap_or(0).clamp(6, 20) as u16 + 1
}
