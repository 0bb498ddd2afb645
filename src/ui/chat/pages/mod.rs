//! The rows of every page but the conversation itself: lists, an approval, a mission, the login, the help.
//! It draws nothing, so keys can ask how long a page is.

mod conversations;
mod help;
mod login;
mod missions;
mod writer;

use ratatui::text::Line;

use self::writer::Writer;
use super::layout;
use super::state::{Page, State};
use crate::base::language::{t, tr};

/// The number of rows to choose from, when the page is a list that has some.
pub(super) fn choices(state: &State) -> Option<usize> {
    let count = match state.page {
        Page::Conversations => state.conversations.len(),
        Page::Missions => state.missions.list.len(),
        _ => 0,
    };
    (count > 0 && state.help.is_none()).then_some(count)
}

pub(super) fn last_cursor(state: &State) -> usize {
    match choices(state) {
        Some(count) => count - 1,
        None => rows(state).len().saturating_sub(layout::reading_area(state).height.into()),
    }
}

pub(super) fn shows_the_end(state: &State) -> bool {
    layout::fits(state.size) && state.cursor >= last_cursor(state)
}

pub(super) fn title(state: &State) -> String {
    match &state.page {
        _ if state.help.is_some() => t!("Help", "Aide"),
        Page::Chat => state.title_of(&state.thread.key),
        Page::Conversations => "Conversations".to_owned(),
        Page::Approval(_) => {
            t!("Your AI asks to run this, as you", "Votre IA demande à lancer ceci, en votre nom")
        }
        Page::Missions => t!("Your missions", "Vos missions"),
        Page::Mission(id) => format!("Mission {id}"),
        Page::Propose => t!("New mission", "Nouvelle mission"),
        Page::Attach => t!("Attach a file", "Joindre un fichier"),
        Page::Login(_) => t!("Sign in", "Connexion"),
    }
}

pub(super) fn rows(state: &State) -> Vec<Line<'static>> {
    let mut page = Writer { theme: &state.theme, width: layout::reading_area(state).width, rows: Vec::new() };
    match &state.page {
        _ if state.help.is_some() => help::help(&mut page),
        Page::Chat => conversations::welcome(&mut page, state),
        Page::Conversations => conversations::conversations(&mut page, state),
        Page::Approval(approval) => conversations::approval(&mut page, state, approval),
        Page::Missions => missions::list(&mut page, &state.missions),
        Page::Mission(id) => match state.missions.detail.as_ref().filter(|detail| detail.mission.id == *id) {
            Some(detail) => missions::one(&mut page, detail),
            None => page.aside(tr("Loading…", "Chargement…")),
        },
        Page::Propose => missions::bee(&mut page, &state.missions),
        Page::Attach => missions::attach(&mut page, &state.missions),
        Page::Login(login) => login::login(&mut page, login, state.uses_key),
    }
    page.rows
}
