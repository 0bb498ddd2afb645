//! A table of rows, filtered, sorted and marked as its user asked, over what it shows of the picked one.
//! It never builds a row that is off screen.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::sparkline;
use super::table::{Column, Table};
use crate::base::language::{t, tr};
use crate::protocol::PAGE;
use crate::ui::console::context::lists::{Found, Listed};
use crate::ui::console::context::{ClickTarget, Context, Zoom};
use crate::ui::kit::widgets;

/// In the margin of a marked row.
const MARK: &str = "▌";

pub struct List<'a, T, const N: usize> {
    pub title: &'a str,
    pub rows: &'a [T],
    pub picked: Option<&'a T>,
    pub columns: [Column; N],
    pub empty: &'a str,
}

/// The list takes what it needs, up to two fifths, unless either part is zoomed.
pub fn over_detail(cx: &Context, area: Rect, rows: usize, has_detail: bool) -> [Rect; 2] {
    split(cx, area, rows, has_detail, area.height * 2 / 5)
}

/// As `over_detail`, for a list that is worked through: it takes up to three fifths.
pub fn over_preview(cx: &Context, area: Rect, rows: usize, has_preview: bool) -> [Rect; 2] {
    split(cx, area, rows, has_preview, area.height * 3 / 5)
}

fn split(cx: &Context, area: Rect, rows: usize, has_detail: bool, tallest: u16) -> [Rect; 2] {
    let needed = u16::try_from(rows + 3).unwrap_or(u16::MAX).max(5);
    let height = match cx.zoom {
        Zoom::None if !has_detail => area.height,
        Zoom::None => needed.min(tallest.max(5)),
        Zoom::List => area.height,
        Zoom::Detail => 0,
    };
    area.layout(&Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]))
}

/// The rows that columns are fitted to: enough around the picked one that they hold still, and never all of a long list.
pub fn around_pick<'a, T: Listed>(cx: &Context, rows: &'a [T], picked: Option<&T>) -> Vec<&'a T> {
    let rows = cx.lists.arrange(rows);
    let at = rows.iter().position(|row| picked.is_some_and(|picked| std::ptr::eq(*row, picked))).unwrap_or(0);
    rows.into_iter().skip((at / PAGE * PAGE).saturating_sub(PAGE / 2)).take(2 * PAGE).collect()
}

/// The width of a column that shows all of its longest name.
pub fn name_width<'a>(names: impl Iterator<Item = &'a str>) -> u16 {
    names.map(str::len).max().unwrap_or(0).clamp(7, 20) as u16 + 1
}

impl<T: Listed, const N: usize> List<'_, T, N> {
    /// Builds only the rows that are on screen, around the picked one.
    pub fn draw(self, cx: &Context, frame: &mut Frame, area: Rect, cells: impl Fn(&T) -> [Span<'static>; N]) {
        let (theme, rows) = (&cx.theme, cx.lists.arrange(self.rows));
        let mut block = widgets::panel(theme, &self.title(cx), self.picked.is_some());
        let inner = block.inner(area);
        if rows.is_empty() {
            let why = widgets::paragraph(&self.why_empty(cx), inner.width, theme.muted);
            return frame.render_widget(Paragraph::new(why).block(block), area);
        }
        let headed = self.columns.iter().any(|(heading, _)| !heading.is_empty());
        let room = usize::from(inner.height).saturating_sub(headed.into());
        let picked = rows.iter().position(|row| self.picked.is_some_and(|picked| std::ptr::eq(*row, picked)));
        let first = picked.unwrap_or(0).saturating_sub(room / 2).min(rows.len().saturating_sub(room));
        if rows.len() > room || rows.len() < self.rows.len() || found::<T>(cx).is_some() {
            let place = picked.map_or(room.min(rows.len()), |at| at + 1);
            let count = format!(" {place} {} {}{} ", tr("of", "sur"), rows.len(), self.among(cx, rows.len()));
            block = block.title_bottom(Line::styled(count, theme.muted).right_aligned());
        }
        frame.render_widget(block, area);
        let (table, mut places) = (Table::new(&self.columns, inner), inner.rows());
        if headed && let Some(place) = places.next() {
            table.draw_row(frame, place, self.columns.map(|(heading, _)| Span::styled(heading, theme.muted)));
        }
        for (place, (at, row)) in places.zip(rows.iter().enumerate().skip(first)) {
            if row.mark().is_some_and(|mark| cx.lists.of(T::LIST).marked.contains(&mark)) {
                frame.render_widget(
                    Span::styled(MARK, theme.accent),
                    Rect { x: place.x - 1, width: 1, ..place },
                );
                frame.buffer_mut().set_style(place, theme.accent);
            }
            if Some(at) == picked {
                table.draw_row(frame, place, cells(row).map(sparkline::on_selection));
                frame.buffer_mut().set_style(place, theme.selected);
            } else {
                table.draw_row(frame, place, cells(row));
            }
            if picked.is_some() {
                cx.targets.borrow_mut().push((place, ClickTarget::Row(row.id())));
            }
        }
    }

    /// Older rows are still to be loaded.
    fn is_partial(&self) -> bool {
        self.rows.len() >= PAGE && T::PAGED
    }

    fn why_empty(&self, cx: &Context) -> String {
        let none = t!(
            "No row matches. {} clears the filter.",
            "Aucune ligne ne correspond. {} efface le filtre.",
            cx.keys.of("clear")
        );
        match found::<T>(cx) {
            _ if self.rows.is_empty() => self.empty.to_owned(),
            Some(Found { is_searching: true, .. }) => t!("Searching…", "Recherche…"),
            None if self.is_partial() => {
                none + &t!(" {} looks in older rows.", " {} cherche plus loin.", cx.keys.of("last"))
            }
            _ => none,
        }
    }

    /// What the `shown` rows were chosen from.
    fn among(&self, cx: &Context, shown: usize) -> String {
        match found::<T>(cx) {
            Some(Found { is_whole: true, .. }) => t!(", in all history", ", dans tout l'historique"),
            Some(Found { is_searching: true, .. }) => t!(", searching…", ", recherche…"),
            Some(_) => {
                t!(" so far; {} finds more", " pour l'instant ; {} cherche plus loin", cx.keys.of("last"))
            }
            None if shown == self.rows.len() => String::new(),
            None if self.is_partial() => {
                t!(", among the latest {}", ", parmi les {} plus récents", self.rows.len())
            }
            None => t!(", among {}", ", parmi {}", self.rows.len()),
        }
    }

    fn title(&self, cx: &Context) -> String {
        let list = cx.lists.of(T::LIST);
        let filter = (!list.filter.is_empty()).then(|| format!("/{}", list.filter));
        let sort =
            list.sort.and_then(|sort| T::SORTS.get(sort)).map(|(by, _)| t!("by {}", "par {}", by.get()));
        let reversed = list.reversed.then(|| t!("inverted", "inversé"));
        let marked = (!list.marked.is_empty()).then(|| t!("{} marked", "marques : {}", list.marked.len()));
        [Some(self.title.to_owned()), filter, sort, reversed, marked]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" · ")
    }
}

fn found<T: Listed>(cx: &Context) -> Option<&Found> {
    let list = cx.lists.of(T::LIST);
    list.found.as_ref().filter(|_| !list.filter.is_empty())
}
