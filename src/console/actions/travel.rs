//! Moving: scrolling a page, picking a row, and paging in older history.

use crate::console::event::{Effect, Purpose};
use crate::console::keys::{Motion, Pane};
use crate::console::state::{Layer, State};
use crate::console::view;
use crate::protocol::{PAGE, Request};

pub fn travel(state: &mut State, motion: Motion) -> Option<Effect> {
    let (area, last) = (view::page_area(state.size), view::last_scroll(state));
    let by = match motion {
        Motion::Rows(rows) => rows,
        Motion::Pages(pages) => pages * (area.height as isize - 1).max(1),
        Motion::First => isize::MIN,
        Motion::Last => isize::MAX,
    };
    match (state.layers.last_mut(), &mut state.log) {
        (Some(Layer::Log(_)), Some(window)) => match motion {
            Motion::First => window.go_to_start(),
            Motion::Last => window.follow(),
            _ => window.scroll(by, view::log_text_width(area), area.height.into()),
        },
        (Some(Layer::Horizon { scroll, .. } | Layer::Help { scroll, .. } | Layer::Nectar { scroll }), _) => {
            *scroll = scroll.saturating_add_signed(by).min(last)
        }
        (Some(Layer::Document(document)), _) => {
            let page = document.shown(area.width.into(), area.height.into()) as isize;
            let by = if let Motion::Pages(pages) = motion { pages * page } else { by };
            document.scroll = document.scroll.saturating_add_signed(by).min(last);
        }
        (Some(Layer::Review(review)), _) => review.scroll = review.scroll.saturating_add_signed(by).min(last),
        (Some(_), _) => {}
        (None, _) => return pick(state, by),
    }
    None
}

fn pick(state: &mut State, by: isize) -> Option<Effect> {
    let live = &state.live;
    match state.tab {
        Pane::Employees | Pane::Gateways => {
            state.picked.cell = Some(moved(&live.cells, state.cell(), by)?.name.clone())
        }
        Pane::Cycles => {
            state.picked.cycle = Some(moved(&live.cycles, state.cycle(), by)?.id);
            let before = older_than(
                state,
                state.live.cycles.iter().map(|cycle| cycle.id).collect(),
                state.picked.cycle,
            )?;
            return Some(Effect::Call(vec![Request::CycleList { before }], Purpose::OlderCycles));
        }
        Pane::Missions => {
            state.picked.mission = Some(moved(&live.missions, state.mission_row(), by)?.id);
            let before = older_than(
                state,
                state.live.missions.iter().map(|mission| mission.id).collect(),
                state.picked.mission,
            )?;
            return Some(Effect::Call(vec![Request::MissionList { before }], Purpose::OlderMissions));
        }
        Pane::Alerts => {
            state.picked.alert = Some(moved(&live.alerts, state.alert(), by)?.id);
            let before = older_than(
                state,
                state.live.alerts.iter().map(|alert| alert.id).collect(),
                state.picked.alert,
            )?;
            return Some(Effect::Call(vec![Request::AlertList { before }], Purpose::OlderAlerts));
        }
        Pane::Egress => {
            state.picked.host_request = Some(moved(&live.host_requests, state.host_request(), by)?.id)
        }
        Pane::Swarmlets => {
            state.picked.swarmlet = Some(moved(&live.swarmlets, state.swarmlet(), by)?.name.clone())
        }
        Pane::Workflows => {
            state.picked.release = Some(moved(&live.workflows.releases, state.release(), by)?.id)
        }
        _ => state.picked.bee = Some(moved(&live.bees, state.bee(), by)?.name.clone()),
    }
    None
}

fn moved<'a, T>(rows: &'a [T], current: Option<&T>, by: isize) -> Option<&'a T> {
    let at = rows.element_offset(current?)?;
    rows.get(at.saturating_add_signed(by).min(rows.len() - 1))
}

/// Where the next page of history starts, once the pick has reached the end of what is here.
/// Ids have no gaps, so a gap marks the rows that are only here because they are still open.
fn older_than(state: &mut State, ids: Vec<i64>, picked: Option<i64>) -> Option<Option<i64>> {
    let edge =
        ids.windows(2).find(|pair| pair[0] - 1 != pair[1]).map(|pair| pair[0]).or(ids.last().copied())?;
    let wanted =
        ids.len() >= PAGE && edge > 1 && picked? <= edge && !state.paged.contains(&(state.tab, edge));
    state.paged.extend(wanted.then_some((state.tab, edge)));
    wanted.then_some(Some(edge))
}
