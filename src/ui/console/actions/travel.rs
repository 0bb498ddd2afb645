//! Moving: scrolling a page, picking a row, ordering a list, and paging in older history.

use ratatui::layout::Position;

use super::act;
use crate::model::ids::{AlertId, CycleId, MissionId};
use crate::protocol::{AlertList, CycleList, MissionList, PAGE, Request};
use crate::ui::console::event::{Effect, Purpose};
use crate::ui::console::keys::{Action, Motion};
use crate::ui::console::layer::Layer;
use crate::ui::console::pane::Pane;
use crate::ui::console::state::{State, Target};
use crate::ui::console::view;
use crate::ui::kit::Mouse;

const ROWS_A_NOTCH: isize = 3;

pub fn travel(state: &mut State, motion: Motion) -> Option<Effect> {
    let (area, last, shape) = (view::page_area(state.size), view::last_scroll(state), view::log_shape(state));
    let page = match state.layers.last() {
        Some(Layer::Document(document)) => document.shown(area.width.into(), area.height.into()) as isize,
        _ => (area.height as isize - 1).max(1),
    };
    let by = match motion {
        Motion::Rows(rows) => rows,
        Motion::Pages(pages) => pages * page,
        Motion::First => isize::MIN,
        Motion::Last => isize::MAX,
    };
    match (state.layers.last_mut(), &mut state.log) {
        (Some(Layer::Log(_)), Some(window)) => match motion {
            Motion::First => window.go_to_start(),
            Motion::Last => window.follow(),
            _ => window.scroll(by, shape),
        },
        (Some(layer), _) => {
            layer.scroll().map(|scroll| *scroll = (*scroll).min(last).saturating_add_signed(by).min(last))?
        }
        (None, _) => return pick(state, by),
    }
    None
}

/// A click picks a row or a tab, and a second one opens the row. No click confirms or approves anything.
pub fn point(state: &mut State, mouse: Mouse) -> Option<Effect> {
    if state.layers.last().is_some_and(Layer::is_dialog) {
        return None;
    }
    state.notice = None;
    let at = match mouse {
        Mouse::Wheel(notches) if state.layers.is_empty() => return pick(state, notches),
        Mouse::Wheel(notches) => return travel(state, Motion::Rows(notches * ROWS_A_NOTCH)),
        Mouse::Click(x, y) => Position { x, y },
    };
    let target = state.targets.borrow().iter().find(|(area, _)| area.contains(at))?.1.clone();
    match target {
        Target::Tab(tab) => state.go_to(tab),
        Target::Row(_) if !state.layers.is_empty() => {}
        Target::Row(id) if state.picked_id().as_ref() == Some(&id) => return act(state, Action::Open),
        Target::Row(id) => state.lists.change(state.tab).picked = Some(id),
    }
    None
}

/// Holds the pick on its row, whatever arrives meanwhile. The overview goes on following the newest cycle.
pub fn pin(state: &mut State) {
    if state.page().is_none() && state.tab != Pane::Overview {
        state.lists.change(state.tab).picked = state.picked_id();
    }
}

pub fn sort(state: &mut State, only_reverse: bool) {
    let sorts = state.listing().sorts;
    let list = state.lists.change(state.tab);
    list.picked = None;
    if only_reverse {
        list.reversed = !list.reversed;
    } else {
        (list.sort, list.reversed) =
            (Some(list.sort.map_or(0, |sort| sort + 1)).filter(|next| *next < sorts), false);
    }
}

pub fn pick(state: &mut State, by: isize) -> Option<Effect> {
    let listing = state.listing();
    let last = listing.ids.len().saturating_sub(1);
    let at = listing.picked.unwrap_or(0).saturating_add_signed(by).min(last);
    state.lists.change(state.tab).picked = listing.ids.get(at).cloned();
    older(state, listing.ids.get(at).and_then(|id| id.parse().ok()), at == last)
}

/// The next page of history, once the pick has reached the end of what is here.
fn older(state: &mut State, picked: Option<i64>, at_bottom: bool) -> Option<Effect> {
    let live = &state.live;
    let (ids, request): (Vec<i64>, fn(Option<i64>) -> _) = match state.tab {
        Pane::Cycles => (live.cycles.iter().map(|row| row.id.0).collect(), |before| {
            Request::from(CycleList { before: before.map(CycleId) })
        }),
        Pane::Missions => (live.missions.iter().map(|row| row.id.0).collect(), |before| {
            Request::from(MissionList { before: before.map(MissionId) })
        }),
        Pane::Alerts => (live.alerts.iter().map(|row| row.id.0).collect(), |before| {
            Request::from(AlertList { before: before.map(AlertId) })
        }),
        _ => return None,
    };
    // Ids have no gaps, so a gap marks the rows that are only here because they are still open.
    let edge =
        ids.windows(2).find(|pair| pair[0] - 1 != pair[1]).map(|pair| pair[0]).or(ids.last().copied())?;
    let reached = at_bottom || picked.is_some_and(|picked| picked <= edge);
    let wanted = ids.len() >= PAGE && edge > 1 && reached && !state.paged.contains(&(state.tab, edge));
    state.paged.extend(wanted.then_some((state.tab, edge)));
    wanted.then(|| Effect::Call(vec![request(Some(edge))], Purpose::Older(state.tab)))
}
