//! The log of each bee in flight, and of the picked one, side by side.
//! Where they do not all fit, it shows the screenful that has the picked bee, and counts the others.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::zones;
use crate::base::language::{masculine_term, t};
use crate::base::text;
use crate::protocol::{Bee, Cycle, CycleState, LogId, Tail};
use crate::ui::console::context::{ClickTarget, Context};
use crate::ui::console::tabs::bees;
use crate::ui::console::widgets::log;
use crate::ui::kit::widgets;

/// With their frames.
const NARROWEST: u16 = 39;
const LOWEST: u16 = 4;
/// Tiles that are lower than this get another column, if there is room for one.
const COMFORTABLE: u16 = 12;

pub struct Tiles<'a> {
    pub shown: Vec<Tile<'a>>,
    /// How many more are in flight.
    hidden: usize,
    legend: Option<(Line<'static>, Rect)>,
}

pub struct Tile<'a> {
    pub bee: &'a Bee,
    pub cycle: &'a Cycle,
    pub is_picked: bool,
    area: Rect,
}

impl<'a> Tiles<'a> {
    pub fn new(cx: &'a Context, area: Rect) -> Self {
        let picked = bees::current(cx).map(|bee| &bee.name);
        let tile = |bee: &'a Bee| {
            let tile =
                Tile { bee, cycle: bee.last_cycle.as_ref()?, is_picked: Some(&bee.name) == picked, area };
            (tile.is_picked || tile.cycle.state == CycleState::Running).then_some(tile)
        };
        let all: Vec<_> = cx.lists.arrange(&cx.live.bees).into_iter().filter_map(tile).collect();
        let (most_columns, most_rows) =
            (usize::from(area.width / NARROWEST).max(1), usize::from(area.height / LOWEST));
        let room = (most_columns * most_rows).min(Tail::MOST);
        let first =
            all.iter().position(|tile| tile.is_picked).and_then(|at| at.checked_div(room)).unwrap_or(0)
                * room;
        let (count, first) = (all.len(), first.min(all.len().saturating_sub(room)));
        let mut shown: Vec<_> = all.into_iter().skip(first).take(room).collect();
        let is_comfortable =
            |columns: &usize| shown.len().div_ceil(*columns) * usize::from(COMFORTABLE) <= area.height.into();
        let columns = (1..most_columns).find(is_comfortable).unwrap_or(most_columns);
        let rows = shown.len().div_ceil(columns);
        // The last row has the fewest tiles, and so the widest.
        let last_row =
            shown.chunks(columns).last().filter(|_| rows * usize::from(LOWEST) < area.height.into());
        let legend = last_row.and_then(|row| zones::legend(cx, row[0].bee, area.width / row.len() as u16));
        let [area, below] = area.layout(&Layout::vertical([Fill(1), Length(legend.is_some().into())]));
        let rows = Layout::vertical(vec![Fill(1); rows]).split(area);
        for (tiles, row) in shown.chunks_mut(columns).zip(rows.iter()) {
            let places = Layout::horizontal(vec![Fill(1); tiles.len()]).split(*row);
            tiles.iter_mut().zip(places.iter()).for_each(|(tile, place)| tile.area = *place);
        }
        Self { hidden: count - shown.len(), shown, legend: legend.map(|legend| (legend, below)) }
    }

    pub fn draw(&self, cx: &Context, frame: &mut Frame) {
        for (at, tile) in self.shown.iter().enumerate() {
            let hidden = if at + 1 == self.shown.len() { self.hidden } else { 0 };
            tile.draw(cx, frame, self.shown.len() > 1, hidden);
        }
        if let Some((legend, area)) = &self.legend {
            frame.render_widget(legend, *area);
        }
    }
}

impl Tile<'_> {
    pub fn log(&self) -> LogId {
        LogId::Cycle(self.cycle.id)
    }

    fn draw(&self, cx: &Context, frame: &mut Frame, is_one_of_several: bool, hidden: usize) {
        let (theme, area) = (&cx.theme, self.area);
        let more =
            (hidden > 0).then(|| Line::styled(t!(" +{hidden} more ", " +{hidden} autres "), theme.accent));
        let room = usize::from(area.width).saturating_sub(4 + more.as_ref().map_or(0, Line::width));
        let mut block = widgets::panel(theme, &self.title(cx, room), self.is_picked && is_one_of_several)
            .title_bottom(zones::gauges(cx, self.bee, area.width));
        if let Some(more) = more {
            block = block.title(more.right_aligned());
        }
        let inner = block.inner(area);
        frame.render_widget(block, area);
        let memory = zones::latest(cx, self.bee, inner);
        let [lines, below] = inner.layout(&Layout::vertical([Fill(1), Length(memory.len() as u16)]));
        let window = cx.tails.of(&self.log()).or(cx.log.as_ref().filter(|window| window.log == self.log()));
        let log = window.map(|window| log::last_lines(cx, window, lines)).unwrap_or_default();
        frame.render_widget(Paragraph::new(log), lines);
        frame.render_widget(Paragraph::new(memory), below);
        cx.targets.borrow_mut().push((area, ClickTarget::Row(self.bee.name.to_string())));
    }

    /// Such as `w1 · #217 Add the index · 2m10s · $0.12`. Only the mission's title is shortened.
    fn title(&self, cx: &Context, room: usize) -> String {
        let Cycle { id, state, bee, mission, title, spending, .. } = self.cycle;
        let standing = match state {
            CycleState::Running => self.cycle.elapsed(cx.now),
            _ => format!("cycle {id} {}", masculine_term(state.into())),
        };
        let cost = spending.cost_usd.map(|_| format!(" · {}", spending.cost())).unwrap_or_default();
        let (before, after) = (format!("{bee} · #{mission}"), format!(" · {standing}{cost}"));
        let left = room.saturating_sub(before.chars().count() + after.chars().count());
        let title =
            if left > 4 { text::fit(&text::one_line(&format!(" {title}")), left) } else { String::new() };
        text::fit(&format!("{before}{title}{after}"), room)
    }
}
