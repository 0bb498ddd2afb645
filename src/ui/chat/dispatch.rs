//! Which rows of the key table hold on the open page: for a key that is pressed, and for the footer.
//! It never acts on a key.

use crossterm::event::KeyEvent;

use super::answers::Answers;
use super::keys::{Action, Binding, Place, TABLE, UNHINTED};
use super::state::{Login, Page, State};
use super::{layout, pages};
use crate::cell::gateway::Decision;

pub(super) fn action(state: &State, event: KeyEvent) -> Option<Action> {
    active(state).find(|row| row.keys.iter().any(|key| key.matches(event))).map(|row| row.action)
}

pub(super) fn footer(state: &State) -> Vec<(String, &'static str)> {
    // With nothing typed, the room is better spent on the ways out of this page.
    let is_idle = |row: &Binding| {
        matches!(row.action, Action::Send | Action::NewLine) && state.composer.editor.is_empty()
    };
    let has_menu = !layout::menu(state).is_empty();
    let is_behind = |row: &Binding| has_menu && row.place == Place::Chat;
    let shown = active(state).filter(|row| row.hint != UNHINTED && !is_idle(row) && !is_behind(row));
    shown.map(|row| (row.keys[0].to_string(), row.hint.get())).collect()
}

fn active(state: &State) -> impl Iterator<Item = &'static Binding> {
    let places: &[Place] = match state.page {
        _ if state.help.is_some() => &[Place::Reading],
        Page::Chat if layout::menu(state).is_empty() => &[Place::Chat],
        Page::Chat => &[Place::Menu, Place::Chat],
        Page::Question => &[Place::Question],
        Page::Models => &[Place::Models, Place::Reading],
        Page::Approval(_) => &[Place::Approval, Place::Reading],
        Page::Conversations => &[Place::Conversations, Place::Reading],
        Page::Missions => &[Place::Missions, Place::Reading],
        Page::Mission(_) | Page::Usage | Page::Files => &[Place::Reading],
        Page::Propose => &[Place::Propose],
        Page::Attach => &[Place::Attach],
        Page::Login(_) => &[Place::Login],
    };
    let here = |row: &&Binding| row.place == Place::Everywhere || places.contains(&row.place);
    TABLE.iter().filter(here).filter(|row| is_enabled(state, row.action))
}

fn is_enabled(state: &State, action: Action) -> bool {
    let in_chat = state.page == Page::Chat && state.help.is_none();
    let answers = state.answers.as_ref().filter(|_| state.awaits_answers());
    match (action, &state.page) {
        (Action::Answer, _) => answers.is_some_and(Answers::has_answer),
        (Action::Decline, _) => answers.is_some(),
        (Action::Tick, _) => answers.is_some_and(|answers| answers.question().takes_several),
        (Action::Highlight(_), _) => answers.is_some_and(|answers| answers.question().choices.len() > 1),
        (Action::PreviousQuestion, _) => answers.is_some_and(|answers| answers.step > 0),
        (Action::Open, Page::Models) => !state.listed_models().is_empty(),
        (Action::Abort, _) => state.thread.is_busy(),
        (Action::Latest, _) => state.transcript.top.is_some(),
        (Action::Back, _) => !in_chat,
        (Action::Line(_), _) if in_chat => state.composer.editor.is_empty(),
        (Action::Line(_), _) => pages::last_cursor(state) > 0,
        (Action::Decide(decision), Page::Approval(approval)) => {
            // Nobody can allow a command whose end they have not been shown.
            let may = decision == Decision::Deny || pages::shows_the_end(state);
            may && state.is_pending(approval) && approval.decisions.contains(&decision)
        }
        (Action::Open, Page::Conversations) => !state.conversations.is_empty(),
        (Action::Open, _) => !state.missions.list.is_empty(),
        (Action::Compose, _) => !state.missions.bees.is_empty(),
        (Action::NextBee, _) => state.missions.bees.len() > 1,
        (Action::Propose | Action::ChooseFile, _) => !state.missions.proposing,
        (Action::Detach, _) => !state.missions.proposing && !state.missions.files.is_empty(),
        (Action::SaveKey, page) => *page == Page::Login(Login::TypingKey),
        (Action::LogIn, Page::Login(login)) => matches!(login, Login::Failed(_)),
        _ => true,
    }
}
