//! Turns each event into a new state and some effects. No I/O, and time comes in as an event.

use crossterm::event::KeyEvent;
use ratatui::layout::Size;

use super::event::{Effect, Event};
use super::keys::Action;
use super::layer::{Layer, Page};
use super::log_window::LogWindow;
use super::state::State;
use super::{actions, answers, fetch, inbox, view};
use crate::base::language::{t, tr};
use crate::protocol::{Update, join};
use crate::ui::kit::Input;

const NOTICE_SECONDS: i64 = 6;
/// The least time between two notifications.
const CALM_SECONDS: i64 = 10;

pub fn update(state: &mut State, event: Event) -> Vec<Effect> {
    let mut effects = Vec::new();
    match event {
        Event::Tick(now) => {
            state.now = now;
            state
                .notice
                .take_if(|notice| !notice.bad && now.as_second() - notice.since.as_second() > NOTICE_SECONDS);
            effects.extend(notify(state));
            effects.extend(state.connected.then(|| fetch::activity(state)).flatten());
            return effects;
        }
        Event::Input(Input::Closed) => {}
        Event::NotSaved(reason) => {
            state.complain(t!("It holds until you quit: {reason}", "Cela vaut jusqu'à la sortie : {reason}"))
        }
        Event::Input(Input::Resize(width, height)) => state.size = Size { width, height },
        Event::Input(Input::Key(key)) => effects.extend(press(state, key)),
        Event::Input(Input::Mouse(mouse)) => effects.extend(actions::point(state, mouse)),
        Event::Input(Input::Paste(text)) => match state.layers.last_mut() {
            Some(Layer::Form(form)) => form.paste(&text),
            Some(Layer::Prompt(prompt)) => prompt.paste(&text),
            _ => state.complain(tr(
                "A paste goes only into a text field, so nothing was done.",
                "Un collage ne va que dans un champ de texte : rien n'a été fait.",
            )),
        },
        Event::Live(changes, _receipt) => {
            apply(state, *changes);
            effects.extend(notify(state));
        }
        Event::Lost => state.connected = false,
        Event::Welcomed(welcome) => state.welcome = welcome,
        Event::Answer(purpose, outcome) => answers::receive(state, purpose, outcome),
        Event::Page(ask, page) => state.log.as_mut().map_or((), |window| window.receive(&ask, page)),
    }
    actions::follow_typing(state);
    if state.connected {
        effects.extend(fetch::all(state));
    }
    note_reading(state);
    effects
}

fn press(state: &mut State, key: KeyEvent) -> Option<Effect> {
    state.notice = None;
    let Some(binding) = state.keys.find(state.pane(), key) else {
        match state.layers.last_mut()? {
            Layer::Form(form) => return form.press(key).then(|| actions::act(state, Action::Submit))?,
            Layer::Prompt(prompt) => prompt.press(key),
            _ => {}
        }
        return None;
    };
    if !state.may(binding.right) {
        state.complain(if state.welcome.read_only {
            tr("This console is read-only.", "Cette console est en lecture seule.")
        } else {
            tr("Only an operatrice can do that.", "Seule une opératrice peut faire cela.")
        });
        return None;
    }
    actions::act(state, binding.action)
}

fn apply(state: &mut State, mut changes: Update) {
    let reconnected = !std::mem::replace(&mut state.connected, true);
    if reconnected {
        (state.horizon.asked, state.mission.asked) = (None, None);
        (state.ledger.asked, state.activity.asked) = (None, None);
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
    let known = std::mem::replace(&mut state.inbox, inbox::gather(&state.live));
    state.lists.move_on(&known, &state.inbox);
    let mut mine = state.inbox.iter().filter(|item| state.may(item.kind.concerns()));
    // What she has just written herself is no news.
    let writing = state.layers.iter().any(|layer| matches!(layer, Layer::Form(form) if form.sending));
    state.notified.1 |= !writing && mine.any(|item| !known.iter().any(|old| old.is(item)));
}

/// It holds only a count: a notification can show on a locked screen, and outside text has no place in an escape.
fn notify(state: &mut State) -> Option<Effect> {
    let (last, news) = state.notified;
    if !news || (state.now.as_second() - last.as_second()).abs() < CALM_SECONDS {
        return None;
    }
    state.notified = (state.now, false);
    let count = state.inbox.len();
    (count > 0 && !state.preferences.quiet)
        .then(|| Effect::Notify(t!("{count} in the inbox", "{count} à traiter")))
}

/// An approval is for text that has been shown, so this notes when a review reaches its end.
fn note_reading(state: &mut State) {
    let Some(Layer::Page { subject: Page::Review { .. }, scroll }) = state.layers.last() else { return };
    let at_end = *scroll >= view::last_scroll(state) && !view::page_area(state.size).is_empty();
    let digest = state.mission.get().map(|detail| detail.digest.clone());
    if let (true, Some(Layer::Page { subject: Page::Review { read, .. }, .. })) =
        (at_end, state.layers.last_mut())
    {
        *read = digest;
    }
}
