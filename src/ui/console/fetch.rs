//! Asks for what the screen shows and the live state does not hold, each time that its subject changes.

use super::event::{Effect, Purpose};
use super::layer::{Layer, Page};
use super::log_window::LogWindow;
use super::pane::Pane;
use super::state::State;
use crate::protocol::{ActivityShow, Bee, HorizonShow, MissionShow, NectarShow, Request};

/// Tokens change with every reply, which is far more often than a sparkline can show.
const ACTIVITY_SECONDS: i64 = 2;

pub fn all(state: &mut State) -> Vec<Effect> {
    [log, horizon, mission, ledger, activity].into_iter().filter_map(|fetch| fetch(state)).collect()
}

fn log(state: &mut State) -> Option<Effect> {
    let log = state.log_id()?;
    state.log.take_if(|window| window.log != log);
    state.log.get_or_insert_with(|| LogWindow::new(log)).next_ask().map(Effect::ReadLog)
}

fn horizon(state: &mut State) -> Option<Effect> {
    if !matches!(state.page().map_or(state.tab, Layer::pane), Pane::Overview | Pane::Bees | Pane::Horizon) {
        return None;
    }
    // Tokens change with every reply, and the Horizon does not.
    let subject = Bee { last_cycle: None, ..state.bee()?.clone() };
    let bee = subject.name.clone();
    let missions =
        state.live.missions.iter().filter(|mission| mission.bee == bee && !mission.state.has_ended());
    match state.horizon.asked.replace((subject, state.live.phares.clone(), missions.cloned().collect())) {
        old if old == state.horizon.asked => return None,
        Some((old, ..)) if old.name == bee => {}
        _ => state.horizon.answer = None,
    }
    Some(Effect::Call(vec![Request::from(HorizonShow { bee: bee.clone() })], Purpose::Horizon(bee)))
}

fn ledger(state: &mut State) -> Option<Effect> {
    let wanted = matches!(state.subject(), Some(Page::Nectar)).then_some(state.live.status.today);
    let changed = std::mem::replace(&mut state.ledger.asked, wanted) != wanted;
    wanted.filter(|_| changed).map(|_| Effect::Call(vec![Request::from(NectarShow)], Purpose::Ledger))
}

pub fn activity(state: &mut State) -> Option<Effect> {
    let (live, second) = (&state.live, state.now.as_second());
    let key = (live.status.today.tokens(), live.cycles.first().map(|cycle| cycle.id), second / 600);
    let stale = |(when, old): (jiff::Timestamp, _)| {
        old != key && (second - when.as_second()).abs() >= ACTIVITY_SECONDS
    };
    (state.tab == Pane::Overview && state.activity.asked.is_none_or(stale)).then(|| {
        state.activity.asked = Some((state.now, key));
        Effect::Call(vec![Request::from(ActivityShow)], Purpose::Activity)
    })
}

fn mission(state: &mut State) -> Option<Effect> {
    let Some(id) = state.mission_id() else {
        // Forgotten, so that the seal is checked again at the next look.
        (state.mission.asked, state.mission.answer) = (None, None);
        return None;
    };
    match state.mission.asked.replace((id, state.mission_row().cloned())) {
        old if old == state.mission.asked => return None,
        Some((old, _)) if old == id => {}
        _ => state.mission.answer = None,
    }
    Some(Effect::Call(vec![Request::from(MissionShow { id })], Purpose::Mission(id)))
}
