//! The overview, which answers "does anything need me?"

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::parts::{self, hanging};
use super::{activity, bees, cells, horizon, inbox, log};
use crate::base::language::tr;
use crate::protocol::Right;
use crate::ui::console::keys::Action;
use crate::ui::console::state::{State, Zoom};
use crate::ui::kit::widgets;

pub fn draw(state: &State, frame: &mut Frame, area: Rect) {
    match state.zoom {
        Zoom::None => {}
        Zoom::List => return bees::summary(state, frame, area),
        Zoom::Detail => return main_pane(state, frame, area),
    }
    let live = &state.live;
    let columns = Layout::horizontal([Fill(1), Length((area.width * 2 / 5).min(64))]);
    let rows = live.bees.len().max(state.inbox.len()).clamp(3, usize::from(area.height / 4).max(3)) as u16;
    let [top, bottom] = area.layout(&Layout::vertical([Length(rows + 2), Fill(1)]));
    let [list, waiting] = top.layout(&columns);
    bees::summary(state, frame, list);
    inbox::summary(state, frame, waiting);

    let [main, aside] = bottom.layout(&columns);
    let employees =
        if live.cells.is_empty() { 0 } else { (live.cells.len() as u16 + 2).min(aside.height / 3) };
    let [employees, memory, pulse] =
        aside.layout(&Layout::vertical([Length(employees), Fill(1), Length(activity::HEIGHT)]));
    cells::summary(state, frame, employees);
    horizon::summary(state, frame, memory);
    activity::summary(state, frame, pulse);
    main_pane(state, frame, main);
}

fn main_pane(state: &State, frame: &mut Frame, area: Rect) {
    match state.cycle() {
        Some(_) => log::draw(state, frame, area, false),
        None => parts::panel(&state.theme, frame, area, tr("What next", "Et ensuite"), |width| {
            next_steps(state, width)
        }),
    }
}

/// Until a cycle has run, the log's place says how to get one.
fn next_steps(state: &State, width: u16) -> Vec<Line<'static>> {
    let theme = &state.theme;
    if !state.may(Right::Operate) {
        return widgets::paragraph(
            tr(
                "The log of the newest cycle shows here, once there is one.",
                "Le log du dernier cycle viendra ici, dès qu'il y en aura un.",
            ),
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
            tr(
                "Add a bee: an agent that works unattended, in a sandbox. Its API key stays outside.",
                "Ajoutez une abeille : un agent qui travaille seul, dans un enclos. Sa clé d'API reste dehors.",
            ),
        ),
        (
            Action::NewMission,
            missions().next().is_some(),
            tr(
                "Write it a mission. The text is sealed, so nobody can change it unseen.",
                "Écrivez-lui une mission. Le texte est scellé : nul ne peut le changer en secret.",
            ),
        ),
        (
            Action::ReviewNext,
            missions().any(|mission| mission.decided_by.is_some()),
            tr(
                "Read and approve the mission. Its log then shows here, live.",
                "Lisez et approuvez la mission. Son log s'affiche alors ici, en direct.",
            ),
        ),
    ];
    let step = |(action, done, words): (Action, bool, &str)| {
        let (lead, style) = if done {
            (Span::styled("✓  ", theme.good), theme.muted)
        } else {
            (Span::styled(format!("{}  ", state.keys.key(action)), theme.accent), Style::new())
        };
        [Line::default()].into_iter().chain(hanging(lead, words, width, style))
    };
    steps.into_iter().flat_map(step).collect()
}
