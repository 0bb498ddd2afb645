//! The keys of a log or a long page: search, pause, layout and copy.

use crate::base::language::t;
use crate::base::text;
use crate::protocol::Sought;
use crate::ui::console::event::{Effect, Errand, Purpose};
use crate::ui::console::keys::Toggle;
use crate::ui::console::pane::Pane;
use crate::ui::console::state::{Search, State};
use crate::ui::console::{answers, view};

const SHIFT: isize = 16;
const FURTHEST_SHIFT: usize = 8 * 1024;
/// In bytes. Terminals drop a longer escape without a word.
const LARGEST_COPY: usize = 72 * 1024;

/// From a log's end it looks back, since nothing is ahead.
pub fn search(state: &mut State, words: String) -> Option<Effect> {
    state.search = Search { words, row: None };
    let at_end = state.pane() == Pane::Log && state.log.as_ref()?.is_following();
    state.log.iter_mut().for_each(|window| window.hit = None);
    if state.search.words.is_empty() { None } else { next_match(state, at_end) }
}

pub fn next_match(state: &mut State, backwards: bool) -> Option<Effect> {
    let words = state.search.words.clone();
    if state.pane() == Pane::Log {
        return find(state, Sought::Text(words), backwards);
    }
    let (needle, rows, last) = (text::fold(&words), view::page_text(state), view::last_scroll(state));
    let hits: Vec<usize> = (0..rows.len()).filter(|row| text::fold(&rows[*row]).contains(&needle)).collect();
    let scroll = state.layers.last_mut()?.scroll()?;
    let ahead = match (state.search.row, backwards) {
        (row, true) => hits.iter().rfind(|hit| **hit < row.unwrap_or(*scroll)),
        (row, false) => hits.iter().find(|hit| **hit >= row.map_or(*scroll, |row| row + 1)),
    };
    match ahead.or(if backwards { hits.last() } else { hits.first() }) {
        Some(hit) => {
            (*scroll, state.search.row) = (last.min(*hit), Some(*hit));
            answers::wrapped_round(state, ahead.is_none());
        }
        None => answers::not_found(state, &words),
    }
    None
}

/// From a log's end, the next error is the latest one.
pub fn next_trouble(state: &mut State, backwards: bool) -> Option<Effect> {
    let at_end = state.log.as_ref()?.is_following();
    find(state, Sought::Trouble, backwards || at_end)
}

fn find(state: &mut State, sought: Sought, backwards: bool) -> Option<Effect> {
    let shape = view::log_shape(state);
    let window = state.log.as_mut().filter(|window| !window.searching)?;
    window.searching = true;
    let (log, from) = (window.log.clone(), window.search_from(backwards, shape));
    let purpose = Purpose::Found(log.clone(), sought.clone());
    Some(Effect::Errand(Errand::Find { log, sought, from, backwards }, purpose))
}

pub fn pause(state: &mut State) {
    let shape = view::log_shape(state);
    match &mut state.log {
        Some(window) if window.is_following() => window.pause(shape),
        Some(window) => window.follow(),
        None => {}
    }
}

pub fn toggle(state: &mut State, toggle: Toggle) {
    let style = &mut state.log_style;
    match toggle {
        Toggle::Wrap => (style.wrap, style.shift) = (!style.wrap, 0),
        Toggle::Times => style.times = !style.times,
        Toggle::Fold => style.fold = !style.fold,
    }
}

pub fn shift(state: &mut State, by: isize) {
    let style = &mut state.log_style;
    style.shift = style.shift.saturating_add_signed(by * SHIFT).min(FURTHEST_SHIFT);
}

/// What is copied is as visible as what is shown, so that it is safe to paste in a terminal.
pub fn copy(state: &mut State) -> Option<Effect> {
    let lines = match state.log.as_ref().filter(|_| state.pane() == Pane::Log) {
        Some(window) => window.lines_shown(view::log_shape(state)).map(|line| line.text.clone()).collect(),
        None => view::page_text(state),
    };
    let copied = text::visible(lines.join("\n").trim_end());
    if copied.len() > LARGEST_COPY {
        let limit = LARGEST_COPY / 1024;
        state.complain(t!(
            "That is over the {limit} KiB that a terminal takes; get it from the command line.",
            "Cela dépasse les {limit} Kio qu'un terminal accepte ; passez par la ligne de commande."
        ));
        return None;
    }
    let count = text::count(copied.lines().count() as u64, "line");
    state.say(t!(
        "Sent to your terminal's clipboard: {count}.",
        "Envoyé au presse-papiers de votre terminal : {count}."
    ));
    Some(Effect::Copy(copied))
}
