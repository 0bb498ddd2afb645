//! The full-screen pages that scroll.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

use super::{cells, egress, help, history, horizon, mission, nectar, parts, workflows};
use crate::base::language::{t, tr};
use crate::ui::console::document::{Document, Tone};
use crate::ui::console::layer::{Layer, Page};
use crate::ui::console::pane::Pane;
use crate::ui::console::state::State;
use crate::ui::kit::widgets;

pub fn draw(state: &State, page: &Page, scroll: usize, frame: &mut Frame, area: Rect) {
    let title = match page {
        Page::Review { id, .. } => format!("Mission {id}"),
        Page::Horizon(bee) => t!("Horizon of {bee}", "Horizon de {bee}"),
        Page::Nectar => "Nectar".to_owned(),
        Page::Help(about) => t!("Keys · {}", "Touches · {}", about.name()),
        Page::Row(Pane::Alerts | Pane::Egress, id) => {
            format!("{} {id}", state.page().map_or(state.tab, Layer::pane).name())
        }
        Page::Row(Pane::Workflows, _) => t!("Release", "Version"),
        Page::Row(_, name) => name.clone(),
    };
    let inner = widgets::panel(&state.theme, "", true).inner(area);
    let lines = content(state, page, inner.width);
    let last = lines.len().saturating_sub(inner.height.into());
    let shown = lines.into_iter().skip(scroll.min(last)).take(inner.height.into()).collect();
    sheet(state, &title, shown, last.saturating_sub(scroll), frame, area);
}

pub fn document(state: &State, document: &Document, frame: &mut Frame, area: Rect) {
    let theme = &state.theme;
    let inner = widgets::panel(theme, "", true).inner(area);
    let (width, height) = (inner.width.into(), inner.height.into());
    let line = |(tone, row)| match tone {
        Tone::Plain => Line::raw(row),
        Tone::Heading => Line::styled(row, theme.accent),
        Tone::Quiet => Line::styled(row, theme.muted),
        Tone::Added => Line::styled(row, theme.good),
        Tone::Removed => Line::styled(row, theme.bad),
    };
    let more = document.last_scroll(width, height).saturating_sub(document.scroll);
    sheet(state, &document.title, document.rows(width).take(height).map(line).collect(), more, frame, area);
}

fn sheet(state: &State, title: &str, lines: Vec<Line>, more: usize, frame: &mut Frame, area: Rect) {
    let mut block = widgets::panel(&state.theme, title, true);
    if more > 0 {
        block = block.title_bottom(
            Line::styled(t!(" ↓ {more} more ", " ↓ encore {more} "), state.theme.accent).right_aligned(),
        );
    }
    frame.render_widget(Paragraph::new(lines).block(block), area);
}

pub fn content(state: &State, page: &Page, width: u16) -> Vec<Line<'static>> {
    match page {
        Page::Review { .. } => mission::review(state, width),
        Page::Horizon(_) => horizon::whole(state, width),
        Page::Nectar => nectar::ledger(state, width),
        Page::Help(about) => help::page(state, *about, width),
        Page::Row(tab, _) => row(state, *tab, width).unwrap_or_else(|| {
            widgets::paragraph(
                tr("This is no longer there.", "Cela n'est plus là."),
                width,
                state.theme.muted,
            )
        }),
    }
}

fn row(state: &State, tab: Pane, width: u16) -> Option<Vec<Line<'static>>> {
    let theme = &state.theme;
    Some(match tab {
        Pane::Alerts => history::alert(theme, state.alert()?, width),
        Pane::Egress => egress::request(theme, state.host_request()?, width),
        Pane::Employees => cells::checks(theme, state.cell()?, width),
        Pane::Workflows => workflows::release(state, state.release()?, width),
        Pane::Swarmlets => parts::facts(theme, state.swarmlet()?.facts(), width),
        _ => parts::facts(theme, state.bee()?.facts(state.now), width),
    })
}
