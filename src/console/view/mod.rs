//! Draws the state. It changes nothing, and all outside text passes through `text` on its way.

mod bees;
mod cells;
mod chrome;
mod dialogs;
mod egress;
mod history;
mod horizon;
mod log;
mod nectar;
mod overview;
mod pages;
mod parts;
mod swarmlets;
mod workflows;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect, Size};

pub use log::log_text_width;

use super::keys::Pane;
use super::state::{Layer, State};

pub fn view(state: &State, frame: &mut Frame) {
    let [header, tabs, body, footer] = regions(frame.area());
    chrome::header(state, frame, header);
    chrome::tabs(state, frame, tabs);
    match (state.page(), state.tab) {
        (Some(Layer::Log(_)), _) => log::draw(state, frame, body, true),
        (Some(Layer::Document(document)), _) => pages::document(state, document, frame, body),
        (Some(page), _) => pages::draw(state, page, frame, body),
        (None, Pane::Employees) => cells::employees(state, frame, body),
        (None, Pane::Gateways) => cells::gateways(state, frame, body),
        (None, Pane::Bees) => bees::draw(state, frame, body),
        (None, Pane::Cycles) => history::cycles(state, frame, body),
        (None, Pane::Missions) => history::missions(state, frame, body),
        (None, Pane::Alerts) => history::alerts(state, frame, body),
        (None, Pane::Egress) => egress::draw(state, state.host_request(), frame, body),
        (None, Pane::Swarmlets) => swarmlets::draw(state, frame, body),
        (None, Pane::Workflows) => workflows::draw(state, frame, body),
        (None, _) => overview::draw(state, frame, body),
    }
    if let Some(dialog) = state.layers.last() {
        dialogs::draw(state, dialog, frame, body);
    }
    chrome::footer(state, frame, footer);
    chrome::notice(state, frame, body);
}

fn regions(area: Rect) -> [Rect; 4] {
    area.layout(&Layout::vertical([
        Constraint::Length(1),
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
    ]))
}

/// The room for text in a full-screen page.
pub fn page_area(size: Size) -> Rect {
    regions(Rect::from((Position::ORIGIN, size)))[2].inner(Margin::new(2, 1))
}

/// How far the open page can scroll.
pub fn last_scroll(state: &State) -> usize {
    let area = page_area(state.size);
    match state.page() {
        Some(Layer::Document(document)) => document.last_scroll(area.width.into(), area.height.into()),
        Some(page) => pages::content(state, page, area.width).len().saturating_sub(area.height.into()),
        None => 0,
    }
}
