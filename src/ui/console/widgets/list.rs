//! A table of rows, filtered and sorted as its user asked, over what it shows of the picked one.
//! It never builds a row that is off screen.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Row, Table};

use crate::base::language::{t, tr};
use crate::base::text;
use crate::protocol::PAGE;
use crate::ui::console::context::lists::Listed;
use crate::ui::console::context::{ClickTarget, Context, Zoom};
use crate::ui::kit::widgets;

/// The width of a column that is left out.
pub const HIDDEN: u16 = u16::MAX;

pub struct List<'a, T, const N: usize> {
    pub title: &'a str,
    pub rows: &'a [T],
    pub picked: Option<&'a T>,
    /// A heading and a width; width 0 takes what is left.
    pub columns: [(&'static str, u16); N],
    pub empty: &'a str,
}

/// The list takes what it needs, up to two fifths, unless either part is zoomed.
pub fn over_detail(cx: &Context, area: Rect, rows: usize, has_detail: bool) -> [Rect; 2] {
    let needed = u16::try_from(rows + 3).unwrap_or(u16::MAX).max(5);
    let height = match cx.zoom {
        Zoom::None if !has_detail => area.height,
        Zoom::None => needed.min((area.height * 2 / 5).max(5)),
        Zoom::List => area.height,
        Zoom::Detail => 0,
    };
    area.layout(&Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]))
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
        let paged = self.rows.len() >= PAGE && T::PAGED;
        if rows.is_empty() {
            let older = t!(" {} looks in older rows.", " {} cherche plus loin.", cx.keys.of("last"));
            let none = t!(
                "No row matches. {} clears the filter.",
                "Aucune ligne ne correspond. {} efface le filtre.",
                cx.keys.of("clear")
            );
            let why = if self.rows.is_empty() {
                self.empty.to_owned()
            } else if paged {
                none + &older
            } else {
                none
            };
            return frame.render_widget(
                Paragraph::new(widgets::paragraph(&why, inner.width, theme.muted)).block(block),
                area,
            );
        }
        let headed = self.columns.iter().any(|(heading, _)| !heading.is_empty());
        let room = usize::from(inner.height).saturating_sub(headed.into());
        let picked = rows.iter().position(|row| self.picked.is_some_and(|picked| std::ptr::eq(*row, picked)));
        let first = picked.unwrap_or(0).saturating_sub(room / 2).min(rows.len().saturating_sub(room));
        let shown = || rows.iter().enumerate().skip(first).take(room);
        if picked.is_some() {
            let places = inner.rows().skip(headed.into()).zip(shown());
            cx.targets
                .borrow_mut()
                .extend(places.map(|(place, (_, row))| (place, ClickTarget::Row(row.id()))));
        }
        if rows.len() > room || rows.len() < self.rows.len() {
            let place = picked.map_or(room.min(rows.len()), |at| at + 1);
            let among = match rows.len() < self.rows.len() {
                true if paged => t!(", among the latest {}", ", parmi les {} plus récents", self.rows.len()),
                true => t!(", among {}", ", parmi {}", self.rows.len()),
                false => String::new(),
            };
            let count = format!(" {place} {} {}{among} ", tr("of", "sur"), rows.len());
            block = block.title_bottom(Line::styled(count, theme.muted).right_aligned());
        }
        let columns = || self.columns.iter().filter(|(_, width)| *width != HIDDEN);
        let widths: Vec<_> = columns()
            .map(|(_, width)| if *width == 0 { Constraint::Fill(1) } else { Constraint::Length(*width) })
            .collect();
        let places = Layout::horizontal(&widths).spacing(1).split(inner);
        let cells = |row: &T| {
            let kept = cells(row).into_iter().zip(self.columns).filter(|(_, (_, width))| *width != HIDDEN);
            kept.zip(places.iter()).map(|((cell, _), place)| {
                Span::styled(text::fit(&cell.content, place.width.into()), cell.style)
            })
        };
        let table_rows = shown().map(|(at, row)| match Some(at) == picked {
            true => Row::new(cells(row).map(|cell| cell.style(Style::new()))).style(theme.selected),
            false => Row::new(cells(row)),
        });
        let table = Table::new(table_rows, &widths).block(block);
        let header = Row::new(columns().map(|(heading, _)| *heading)).style(theme.muted);
        frame.render_widget(if headed { table.header(header) } else { table }, area);
    }

    fn title(&self, cx: &Context) -> String {
        let list = cx.lists.of(T::LIST);
        let filter = (!list.filter.is_empty()).then(|| format!("/{}", list.filter));
        let sort =
            list.sort.and_then(|sort| T::SORTS.get(sort)).map(|(by, _)| t!("by {}", "par {}", by.get()));
        let reversed = list.reversed.then(|| t!("inverted", "inversé"));
        [Some(self.title.to_owned()), filter, sort, reversed]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" · ")
    }
}
