//! Turns each event into a new state and some effects. No I/O, and time comes in as an event.

use crossterm::event::KeyEvent;
use ratatui::layout::Size;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::actions;
use super::document::Document;
use super::event::{Effect, Event, Exit, Purpose};
use super::keys::{self, Action, Pane};
use super::log_window::LogWindow;
use super::state::{Layer, State};
use super::view;
use crate::journal;
use crate::protocol::{Bee, Branch, Found, Mission, Request, Update, join};
use crate::screen::Input;

const NOTICE_SECONDS: i64 = 6;

pub fn update(state: &mut State, event: Event) -> Vec<Effect> {
    let mut effects = Vec::new();
    match event {
        Event::Tick(now) => {
            state.now = now;
            state
                .notice
                .take_if(|notice| !notice.bad && now.as_second() - notice.since.as_second() > NOTICE_SECONDS);
            return effects;
        }
        Event::Input(Input::Closed) => return vec![Effect::Exit(Exit::Leave)],
        Event::Input(Input::Resize(width, height)) => state.size = Size { width, height },
        Event::Input(Input::Key(key)) => effects.extend(press(state, key)),
        Event::Input(Input::Paste(text)) => match state.layers.last_mut() {
            Some(Layer::Form(form)) => form.paste(&text),
            _ => state.complain("A paste goes only into a text field, so nothing was done."),
        },
        Event::Live(changes, _receipt) => apply(state, *changes),
        Event::Lost => state.connected = false,
        Event::Answer(purpose, outcome) => answered(state, purpose, outcome),
        Event::Page(ask, page) => state.log.iter_mut().for_each(|window| window.receive(&ask, page.clone())),
    }
    if state.connected {
        effects.extend(
            [fetch_log(state), fetch_horizon(state), fetch_mission(state), fetch_ledger(state)]
                .into_iter()
                .flatten(),
        );
    }
    note_reading(state);
    effects
}

fn press(state: &mut State, key: KeyEvent) -> Option<Effect> {
    state.notice = None;
    let Some(binding) = keys::find(state.pane(), key) else {
        let Some(Layer::Form(form)) = state.layers.last_mut() else { return None };
        return if form.press(key) { actions::act(state, Action::Submit) } else { None };
    };
    if !state.may(binding.right) {
        state.complain(if state.welcome.read_only {
            "This console is read-only."
        } else {
            "Only an operatrice can do that."
        });
        return None;
    }
    actions::act(state, binding.action)
}

fn apply(state: &mut State, mut changes: Update) {
    let reconnected = !std::mem::replace(&mut state.connected, true);
    if reconnected {
        (state.horizon.asked, state.mission.asked) = (None, None);
    }
    if reconnected || changes.cells.is_some() {
        state.log.iter_mut().filter(|window| reconnected || !window.live).for_each(LogWindow::refresh);
    }
    // History that was paged in stays under the live rows, for as long as its tab is open.
    if state.paged.iter().any(|(tab, _)| *tab == state.tab) {
        changes
            .missions
            .iter_mut()
            .for_each(|rows| join(rows, state.live.missions.clone(), |mission| mission.id));
        changes.cycles.iter_mut().for_each(|rows| join(rows, state.live.cycles.clone(), |cycle| cycle.id));
        changes.alerts.iter_mut().for_each(|rows| join(rows, state.live.alerts.clone(), |alert| alert.id));
    } else {
        state.paged.clear();
    }
    state.live.apply(changes);
}

fn answered(state: &mut State, purpose: Purpose, outcome: Result<Value, String>) {
    let sent_form = state.layers.iter().position(|layer| matches!(layer, Layer::Form(form) if form.sending));
    match (purpose, outcome) {
        (Purpose::Horizon(bee), outcome)
            if state.horizon.asked.as_ref().is_some_and(|asked| asked.0.name == bee) =>
        {
            state.horizon.answer = Some(outcome.and_then(typed));
        }
        (Purpose::Mission(id), outcome)
            if state.mission.asked.as_ref().is_some_and(|asked| asked.0 == id) =>
        {
            let shown = state.mission_detail().map(|detail| detail.digest.clone());
            state.mission.answer = Some(outcome.and_then(typed));
            let changed = shown
                .is_some_and(|shown| state.mission_detail().is_some_and(|detail| detail.digest != shown));
            if let (true, Some(Layer::Review(review))) = (changed, state.layers.last_mut()) {
                review.scroll = 0;
                state.complain("This mission has a new revision. Read it again.");
            }
        }
        (Purpose::Horizon(_) | Purpose::Mission(_), _) => {}
        (Purpose::Ledger, outcome) => state.ledger.answer = Some(outcome.and_then(typed)),
        (Purpose::Submit(_) | Purpose::Propose | Purpose::Search | Purpose::Answer(_), Err(error))
            if sent_form.is_some() =>
        {
            if let Some(Layer::Form(form)) = sent_form.and_then(|at| state.layers.get_mut(at)) {
                (form.sending, form.error) = (false, Some(error));
            }
        }
        (_, Err(error)) => state.complain(error),
        (Purpose::Say(notice), Ok(_)) => state.say(notice),
        (Purpose::Submit(notice), Ok(_)) => {
            sent_form.map(|at| state.layers.remove(at));
            state.say(notice);
        }
        (Purpose::Propose, Ok(value)) => {
            if let (Some(at), Ok(Mission { id, .. })) = (sent_form, typed(value)) {
                state.layers[at] = Layer::review(id);
                state.say(format!("Mission {id} is sealed, and waits for approval."));
            }
        }
        (Purpose::Quiet, Ok(_)) => {}
        (Purpose::Journal, Ok(entries)) => {
            if let (true, Ok(entries)) = (state.layers.is_empty(), typed::<Vec<journal::Entry>>(entries)) {
                state.layers.push(Layer::Document(Document::journal(&entries, &state.zone)));
            }
        }
        (Purpose::Quote, Ok(words)) => state.say(words.as_str().unwrap_or_default()),
        (Purpose::Search, Ok(found)) => {
            if let (Some(at), Ok(found)) = (sent_form, typed::<Vec<Found>>(found)) {
                state.layers[at] = Layer::Document(Document::search(&found));
            }
        }
        // Only where it was asked for: a slow answer must not take the keyboard from something else.
        (Purpose::Diff(id), Ok(diff)) => {
            let still_there = matches!(state.pane(), Pane::Missions | Pane::Review)
                && state.mission_row().is_some_and(|row| row.id == id);
            if let (true, Ok((branch, diff))) = (still_there, typed::<(Branch, String)>(diff)) {
                state.layers.push(Layer::Document(Document::diff(id, branch, &diff)));
            }
        }
        (Purpose::Answer(id), Ok(_)) => {
            state.layers.truncate(sent_form.map_or(usize::MAX, |at| at.saturating_sub(1)));
            state.say(format!("Question {id} is answered."));
        }
        (Purpose::Approve(id), Ok(_)) => {
            if state
                .layers
                .pop_if(|layer| matches!(layer, Layer::Review(review) if review.id == id))
                .is_some()
            {
                state.picked.bee = None;
            }
            state.say(format!("Mission {id} is approved."));
        }
        (Purpose::OlderMissions, Ok(rows)) => {
            join(&mut state.live.missions, typed(rows).unwrap_or_default(), |mission| mission.id)
        }
        (Purpose::OlderCycles, Ok(rows)) => {
            join(&mut state.live.cycles, typed(rows).unwrap_or_default(), |cycle| cycle.id)
        }
        (Purpose::OlderAlerts, Ok(rows)) => {
            join(&mut state.live.alerts, typed(rows).unwrap_or_default(), |alert| alert.id)
        }
    }
}

fn typed<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    serde_json::from_value(value)
        .map_err(|error| format!("the supervisor's answer is not understood: {error}"))
}

/// An approval is for text that has been shown, so this notes when a review reaches its end.
fn note_reading(state: &mut State) {
    if state.pane() == Pane::Review {
        let (last, digest) =
            (view::last_scroll(state), state.mission_detail().map(|detail| detail.digest.clone()));
        let visible = view::page_area(state.size).height > 0;
        if let Some(Layer::Review(review)) = state.layers.last_mut().filter(|_| visible)
            && review.scroll >= last
        {
            review.read = digest;
        }
    }
}

fn fetch_log(state: &mut State) -> Option<Effect> {
    let log = state.log_id()?;
    state.log.take_if(|window| window.log != log);
    state.log.get_or_insert_with(|| LogWindow::new(log)).next_ask().map(Effect::ReadLog)
}

fn fetch_horizon(state: &mut State) -> Option<Effect> {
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
    Some(Effect::Call(vec![Request::HorizonShow { bee: bee.clone() }], Purpose::Horizon(bee)))
}

fn fetch_ledger(state: &mut State) -> Option<Effect> {
    let wanted = matches!(state.page(), Some(Layer::Nectar { .. })).then_some(state.live.status.today);
    let changed = std::mem::replace(&mut state.ledger.asked, wanted) != wanted;
    wanted.filter(|_| changed).map(|_| Effect::Call(vec![Request::NectarShow], Purpose::Ledger))
}

fn fetch_mission(state: &mut State) -> Option<Effect> {
    let id = match (state.page(), state.tab) {
        (Some(Layer::Review(review)), _) => review.id,
        (None, Pane::Missions) => state.mission_row()?.id,
        // Forgotten, so that the seal is checked again at the next look.
        _ => {
            (state.mission.asked, state.mission.answer) = (None, None);
            return None;
        }
    };
    match state.mission.asked.replace((id, state.mission_row().cloned())) {
        old if old == state.mission.asked => return None,
        Some((old, _)) if old == id => {}
        _ => state.mission.answer = None,
    }
    Some(Effect::Call(vec![Request::MissionShow { id }], Purpose::Mission(id)))
}
