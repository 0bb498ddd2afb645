//! The rows of every page but the conversation itself: lists, what the AI asks, a mission, the login, the help.
//! It draws nothing, so keys can ask how long a page is.

mod conversations;
mod files;
mod help;
mod login;
mod missions;
mod question;
mod usage;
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
        Page::Models => state.listed_models().len(),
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

/// The first row to show, so that a question's highlighted choice is on screen.
pub(super) fn cursor_for_choice(state: &State) -> usize {
    let Some(row) = rows(state).iter().position(question::is_highlighted) else { return state.cursor };
    // With the row after it, which may describe it.
    let height = usize::from(layout::reading_area(state).height);
    state.cursor.max((row + 2).saturating_sub(height)).min(row)
}

pub(super) fn title(state: &State) -> String {
    match &state.page {
        _ if state.help.is_some() => t!("Help", "Aide"),
        Page::Chat => state.title_of(&state.thread.key),
        Page::Conversations => "Conversations".to_owned(),
        Page::Approval(_) => {
            t!("Your AI asks to run this, as you", "Votre IA demande à lancer ceci, en votre nom")
        }
        Page::Question => state.answers.as_ref().map(question::title).unwrap_or_default(),
        Page::Models => t!("The model of this conversation", "Le modèle de cette conversation"),
        Page::Usage => t!("Context and usage", "Contexte et consommation"),
        Page::Files => t!("Files, in and out", "Apporter et récupérer des fichiers"),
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
        Page::Question => {
            state.answers.iter().for_each(|answers| question::question(&mut page, state, answers))
        }
        Page::Models => usage::models(&mut page, state),
        Page::Usage => usage::usage(&mut page, state),
        Page::Files => files::files(&mut page, state),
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
