//! The tabs that list what has happened: cycles, missions and alerts.

use jiff::Timestamp;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::list::{self, List};
use super::parts::{self, badge, cycle_badge, mission_badge, plain};
use super::{log, mission};
use crate::base::language::{term, tr};
use crate::base::text;
use crate::model::author::Author;
use crate::protocol::{Alert, AlertState};
use crate::ui::console::state::State;
use crate::ui::kit::Theme;

pub fn cycles(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.live.cycles);
    let [top, bottom] = list::over_detail(state, area, rows.len());
    let bee = list::name_width(rows.iter().map(|cycle| &*cycle.bee));
    let columns = [
        ("ID", 6),
        (tr("STATE", "ÉTAT"), 13),
        (tr("BEE", "ABEILLE"), bee),
        (tr("BEGAN", "DÉBUT"), 6),
        (tr("TIME", "DURÉE"), 6),
        (tr("TOKENS", "JETONS"), 9),
        (tr("COST", "COÛT"), 7),
        ("MISSION", 0),
    ];
    List {
        title: "Cycles",
        rows,
        picked: state.cycle(),
        columns,
        empty: tr("No cycle has run yet.", "Aucun cycle encore."),
    }
    .draw(state, frame, top, |cycle| {
        [
            plain(cycle.id),
            cycle_badge(theme, cycle.state),
            plain(&cycle.bee),
            plain(when(state, cycle.started)),
            plain(cycle.elapsed(state.now)),
            plain(text::grouped(cycle.spending.tokens())),
            plain(cycle.spending.cost()),
            plain(&cycle.title),
        ]
    });
    if !rows.is_empty() {
        log::draw(state, frame, bottom, false);
    }
}

pub fn missions(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.live.missions);
    let [top, bottom] = list::over_detail(state, area, rows.len());
    let bee = list::name_width(rows.iter().map(|mission| &*mission.bee));
    let columns = [
        ("ID", 5),
        (tr("STATE", "ÉTAT"), 12),
        (tr("BEE", "ABEILLE"), bee),
        (tr("RUNS", "CYCLES"), 6),
        (tr("SENT", "ENVOI"), 6),
        ("TEINTE", 7),
        (tr("TITLE", "TITRE"), 0),
    ];
    List {
        title: "Missions",
        rows,
        picked: state.mission_row(),
        columns,
        empty: tr("No missions yet.", "Aucune mission encore."),
    }
    .draw(state, frame, top, |mission| {
        [
            plain(mission.id),
            mission_badge(theme, mission.state),
            plain(&mission.bee),
            plain(format!("{}/{}", mission.runs, mission.limits.cycles)),
            plain(when(state, mission.created)),
            parts::teinte(theme, &mission.teinte),
            plain(&mission.title),
        ]
    });
    if let Some(mission) = state.mission_row() {
        parts::panel(theme, frame, bottom, &format!("Mission {}", mission.id), |width| {
            mission::preview(state, width)
        });
    }
}

pub fn alerts(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.live.alerts);
    let [top, bottom] = list::over_detail(state, area, rows.len());
    let columns = [
        ("ID", 5),
        (tr("STATE", "ÉTAT"), 11),
        (tr("RAISED", "LEVÉE"), 7),
        (tr("SUBJECT", "SUJET"), 16),
        ("MESSAGE", 0),
    ];
    List {
        title: tr("Alerts", "Alertes"),
        rows,
        picked: state.alert(),
        columns,
        empty: tr("No alerts.", "Aucune alerte."),
    }
    .draw(state, frame, top, |alert| {
        let seen = match alert.state {
            AlertState::Open => {
                let (sign, style) = parts::severity(theme, alert.severity);
                badge(sign, alert.severity, style)
            }
            AlertState::Acknowledged => badge("✓", "seen", theme.muted),
        };
        [
            plain(alert.id),
            seen,
            plain(when(state, alert.raised)),
            plain(&alert.subject),
            plain(&alert.message),
        ]
    });
    if let Some(picked) = state.alert() {
        parts::panel(theme, frame, bottom, &picked.subject.to_string(), |width| alert(theme, picked, width));
    }
}

pub fn alert(theme: &Theme, alert: &Alert, width: u16) -> Vec<Line<'static>> {
    let facts = vec![
        ("about", alert.subject.to_string()),
        ("what", alert.message.clone()),
        ("severity", term(alert.severity.into()).to_owned()),
        ("next step", alert.next_step.clone()),
        ("raised", text::count(alert.count, "time")),
        ("seen by", alert.acknowledged_by.as_ref().map(Author::to_string).unwrap_or_default()),
        ("note", alert.note.clone().unwrap_or_default()),
    ];
    parts::facts(theme, facts, width)
}

/// The time of day for today, and the date before that.
pub fn when(state: &State, time: Timestamp) -> String {
    let [time, now] = [time, state.now].map(|time| time.to_zoned_datetime(state.zone.clone()));
    time.strftime(if time.date() == now.date() { "%H:%M" } else { tr("%b %d", "%d/%m") }).to_string()
}
