//! The tabs that list what has happened: cycles, missions and alerts.

use jiff::Timestamp;
use ratatui::Frame;
use ratatui::layout::Rect;

use super::parts::{self, List, badge, cycle_badge, mission_badge, plain};
use super::{log, pages};
use crate::console::state::State;
use crate::protocol::AlertState;
use crate::text;

pub fn cycles(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.live.cycles);
    let [top, bottom] = parts::list_over_detail(area, rows.len());
    let bee = parts::name_width(rows.iter().map(|cycle| &*cycle.bee));
    let columns = [
        ("ID", 5),
        ("STATE", 13),
        ("BEE", bee),
        ("BEGAN", 6),
        ("TIME", 6),
        ("TOKENS", 9),
        ("COST", 7),
        ("MISSION", 0),
    ];
    List { title: "Cycles", rows, picked: state.cycle(), columns, empty: "No cycle has run yet." }.draw(
        theme,
        frame,
        top,
        |cycle| {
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
        },
    );
    if !rows.is_empty() {
        log::draw(state, frame, bottom, false);
    }
}

pub fn missions(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.live.missions);
    let [top, bottom] = parts::list_over_detail(area, rows.len());
    let bee = parts::name_width(rows.iter().map(|mission| &*mission.bee));
    let columns =
        [("ID", 5), ("STATE", 11), ("BEE", bee), ("RUNS", 6), ("SENT", 6), ("TEINTE", 7), ("TITLE", 0)];
    List { title: "Missions", rows, picked: state.mission_row(), columns, empty: "No missions yet." }.draw(
        theme,
        frame,
        top,
        |mission| {
            [
                plain(mission.id),
                mission_badge(theme, mission.state),
                plain(&mission.bee),
                plain(format!("{}/{}", mission.runs, mission.limits.cycles)),
                plain(when(state, mission.created)),
                parts::teinte(theme, &mission.teinte),
                plain(&mission.title),
            ]
        },
    );
    if let Some(mission) = state.mission_row() {
        parts::panel(theme, frame, bottom, &format!("Mission {}", mission.id), |width| {
            pages::mission_preview(state, width)
        });
    }
}

pub fn alerts(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, rows) = (&state.theme, &state.live.alerts);
    let [top, bottom] = parts::list_over_detail(area, rows.len());
    let columns = [("ID", 5), ("STATE", 11), ("RAISED", 7), ("SUBJECT", 16), ("MESSAGE", 0)];
    List { title: "Alerts", rows, picked: state.alert(), columns, empty: "No alerts." }.draw(
        theme,
        frame,
        top,
        |alert| {
            let seen = match alert.state {
                AlertState::Open => parts::severity(theme, alert.severity),
                AlertState::Acknowledged => badge("✓", "seen", theme.muted),
            };
            [
                plain(alert.id),
                seen,
                plain(when(state, alert.raised)),
                plain(&alert.subject),
                plain(&alert.message),
            ]
        },
    );
    let Some(alert) = state.alert() else { return };
    let facts = vec![
        ("what", alert.message.clone()),
        ("severity", alert.severity.to_string()),
        ("next step", alert.next_step.clone()),
        ("raised", text::count(alert.count, "time")),
        ("seen by", alert.acknowledged_by.clone().unwrap_or_default()),
        ("note", alert.note.clone().unwrap_or_default()),
    ];
    parts::panel(theme, frame, bottom, &alert.subject, |width| parts::facts(theme, facts, width));
}

/// The time of day for today, and the date before that.
fn when(state: &State, time: Timestamp) -> String {
    let [time, now] = [time, state.now].map(|time| time.to_zoned_datetime(state.zone.clone()));
    time.strftime(if time.date() == now.date() { "%H:%M" } else { "%b %d" }).to_string()
}
