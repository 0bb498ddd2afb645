//! The overview, which answers "does anything need me?"

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::parts::{self, hanging, plain};
use super::{bees, cells, horizon, log};
use crate::console::keys::{Action, key};
use crate::console::state::State;
use crate::protocol::{AlertState, Right};
use crate::screen::widgets;

pub fn draw(state: &State, frame: &mut Frame, area: Rect) {
    let (live, needs) = (&state.live, needs(state));
    let side = (area.width * 2 / 5).min(56);
    let columns = Layout::horizontal([Fill(1), Length(side)]);
    let rows = live.bees.len().max(needs.len()).clamp(3, usize::from(area.height / 4).max(3)) as u16;
    let [top, bottom] = area.layout(&Layout::vertical([Length(rows + 2), Fill(1)]));
    let [list, inbox] = top.layout(&columns);
    bees::summary(state, frame, list);
    parts::panel(&state.theme, frame, inbox, "Needs you", |_| needs);

    let [main, mut aside] = bottom.layout(&columns);
    if !live.cells.is_empty() {
        let [employees, rest] = aside.layout(&Layout::vertical([
            Length((live.cells.len() as u16 + 2).min(aside.height / 2)),
            Fill(1),
        ]));
        cells::summary(state, frame, employees);
        aside = rest;
    }
    horizon::summary(state, frame, aside);
    match state.cycle() {
        Some(_) => log::draw(state, frame, main, false),
        None => parts::panel(&state.theme, frame, main, "What next", |width| next_steps(state, width)),
    }
}

fn needs(state: &State) -> Vec<Line<'static>> {
    let theme = &state.theme;
    let alerts = state.live.alerts.iter().filter(|alert| alert.state == AlertState::Open);
    let alerts = alerts.map(|alert| {
        vec![Span::styled("✗ ", theme.bad), plain(format!("{}: {}", alert.subject, alert.message))]
    });
    let missions =
        state.waiting().map(|mission| vec![Span::styled("◆ approve ", theme.accent), plain(&mission.title)]);
    let questions = state.live.questions.iter().map(|question| {
        vec![Span::styled(format!("? {} asks ", question.bee), theme.accent), plain(&question.text)]
    });
    let hosts = state.live.host_requests.iter().map(|request| {
        vec![Span::styled(format!("↗ {} asks for ", request.bee), theme.accent), plain(&request.target)]
    });
    let lines: Vec<Line> = alerts.chain(missions).chain(questions).chain(hosts).map(Line::from).collect();
    if lines.is_empty() { vec![Line::styled("✓ Nothing.", theme.muted)] } else { lines }
}

/// Until a cycle has run, the log's place says how to get one.
fn next_steps(state: &State, width: u16) -> Vec<Line<'static>> {
    let theme = &state.theme;
    if !state.may(Right::Operate) {
        return widgets::paragraph(
            "The log of the newest cycle shows here, once there is one.",
            width,
            theme.muted,
        );
    }
    let bee = state.bee().map(|bee| &bee.name);
    let missions = || {
        state.live.missions.iter().filter(|mission| Some(&mission.bee) == bee && !mission.state.has_ended())
    };
    let steps = [
        (
            Action::NewBee,
            bee.is_some(),
            "Add a bee: an agent that works unattended, in a sandbox. Its API key stays outside.",
        ),
        (
            Action::NewMission,
            missions().next().is_some(),
            "Write it a mission. The text is sealed, so nobody can change it unseen.",
        ),
        (
            Action::ReviewNext,
            missions().any(|mission| mission.decided_by.is_some()),
            "Read and approve the mission. Its log then shows here, live.",
        ),
    ];
    let step = |(action, done, words): (Action, bool, &str)| {
        let (lead, style) = if done {
            (Span::styled("✓  ", theme.good), theme.muted)
        } else {
            (Span::styled(format!("{}  ", key(action)), theme.accent), Style::new())
        };
        [Line::default()].into_iter().chain(hanging(lead, words, width, style))
    };
    steps.into_iter().flat_map(step).collect()
}
