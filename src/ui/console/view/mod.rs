//! Draws the state. It notes only where a click would land, and all outside text passes through `text` on its way.

mod activity;
mod bees;
mod cells;
mod chrome;
mod dialogs;
mod egress;
mod help;
mod highlight;
mod history;
mod horizon;
mod inbox;
mod list;
mod log;
mod mission;
mod nectar;
mod overview;
mod pages;
mod parts;
mod prompt;
mod swarmlets;
mod workflows;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect, Size};

use super::layer::Layer;
use super::log_window::Shape;
use super::pane::Pane;
use super::state::State;

pub fn view(state: &State, frame: &mut Frame) {
    let [header, tabs, body, footer] = regions(frame.area());
    state.targets.borrow_mut().clear();
    chrome::header(state, frame, header);
    chrome::tabs(state, frame, tabs);
    match (state.page(), state.tab) {
        (Some(Layer::Log(_)), _) => log::draw(state, frame, body, true),
        (Some(Layer::Document(document)), _) => pages::document(state, document, frame, body),
        (Some(Layer::Page { subject, scroll }), _) => pages::draw(state, subject, *scroll, frame, body),
        (None, Pane::Inbox) => inbox::draw(state, frame, body),
        (None, Pane::Employees) => cells::employees(state, frame, body),
        (None, Pane::Gateways) => cells::gateways(state, frame, body),
        (None, Pane::Bees) => bees::draw(state, frame, body),
        (None, Pane::Cycles) => history::cycles(state, frame, body),
        (None, Pane::Missions) => history::missions(state, frame, body),
        (None, Pane::Alerts) => history::alerts(state, frame, body),
        (None, Pane::Egress) => egress::draw(state, frame, body),
        (None, Pane::Swarmlets) => swarmlets::draw(state, frame, body),
        (None, Pane::Workflows) => workflows::draw(state, frame, body),
        _ => overview::draw(state, frame, body),
    }
    let page = page_area(frame.area().as_size());
    highlight::mark(frame.buffer_mut(), page, &state.search.words);
    match state.layers.last() {
        Some(Layer::Prompt(typing)) => prompt::draw(state, typing, frame, body, footer),
        Some(dialog) => dialogs::draw(state, dialog, frame, body),
        None => {}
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
        Some(Layer::Page { subject, .. }) => {
            pages::content(state, subject, area.width).len().saturating_sub(area.height.into())
        }
        _ => 0,
    }
}

/// The open page, by the rows that it scrolls by.
pub fn page_text(state: &State) -> Vec<String> {
    match state.page() {
        Some(Layer::Document(document)) => document.lines.iter().map(|(_, line)| line.clone()).collect(),
        Some(Layer::Page { subject, .. }) => pages::content(state, subject, page_area(state.size).width)
            .iter()
            .map(ToString::to_string)
            .collect(),
        _ => Vec::new(),
    }
}

/// Of a log that fills the screen.
pub fn log_shape(state: &State) -> Shape {
    log::shape(state.log_style, page_area(state.size))
}
