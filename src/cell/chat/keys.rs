//! The one table of keys, which dispatch, the footer and the help all read.
//! Where there is a text field, no key in it is one that types a character.

use crossterm::event::{KeyCode, KeyEvent};

use super::pages;
use super::state::{Login, Page, State};
use crate::gateway::Decision;
use crate::screen::Key::{self, Char, Code, Ctrl};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Send,
    NewLine,
    Abort,
    Review,
    Decide(Decision),
    NewConversation,
    Conversations,
    ToolDetail,
    Missions,
    Compose,
    NextBee,
    Propose,
    LogIn,
    SaveKey,
    Open,
    Line(isize),
    Screen(isize),
    Latest,
    Back,
    Help,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumIter)]
pub(super) enum Place {
    Chat,
    #[strum(to_string = "A command to approve")]
    Approval,
    Conversations,
    Missions,
    #[strum(to_string = "A new mission")]
    Propose,
    #[strum(to_string = "Signing in")]
    Login,
    #[strum(to_string = "Any list or long text")]
    Reading,
    Everywhere,
}

pub(super) struct Binding {
    pub place: Place,
    /// The footer shows the first.
    pub keys: &'static [Key],
    pub action: Action,
    /// Empty for a key that only the help lists.
    pub hint: &'static str,
    pub help: &'static str,
}

const ENTER: Key = Code(KeyCode::Enter);
const ESC: Key = Code(KeyCode::Esc);
const UP: Key = Code(KeyCode::Up);
const DOWN: Key = Code(KeyCode::Down);
const PAGE_UP: Key = Code(KeyCode::PageUp);
const PAGE_DOWN: Key = Code(KeyCode::PageDown);

/// The first row that matches and is enabled wins; the footer keeps this order.
#[rustfmt::skip]
pub(super) const TABLE: &[Binding] = {
    use {Action as A, Decision::*, Place::*};
    const fn bind(place: Place, keys: &'static [Key], action: Action, hint: &'static str, help: &'static str) -> Binding {
        Binding { place, keys, action, hint, help }
    }
    &[
        bind(Chat, &[ENTER], A::Send, "send", "Send the message"),
        bind(Chat, &[Ctrl('j')], A::NewLine, "new line", "Start a new line"),
        bind(Chat, &[Ctrl('c')], A::Abort, "stop", "Stop the turn that is running"),
        bind(Chat, &[ESC], A::Latest, "latest", "Go back to the latest message"),
        bind(Chat, &[Ctrl('y')], A::Review, "", "Review a command that waits for your approval"),
        bind(Chat, &[Ctrl('o')], A::Conversations, "conversations", "List your conversations"),
        bind(Chat, &[Ctrl('p')], A::Missions, "missions", "Propose and follow missions"),
        bind(Chat, &[Ctrl('n')], A::NewConversation, "new", "Start a new conversation"),
        bind(Chat, &[Ctrl('t')], A::ToolDetail, "", "Show or fold the whole output of tools"),
        bind(Chat, &[Ctrl('l')], A::LogIn, "", "Sign in to your model"),
        bind(Chat, &[PAGE_UP], A::Screen(-1), "", "Scroll back"),
        bind(Chat, &[PAGE_DOWN], A::Screen(1), "", "Scroll forward"),
        bind(Chat, &[UP], A::Line(-1), "", "Scroll back a line, while the message is empty"),
        bind(Chat, &[DOWN], A::Line(1), "", "Scroll forward a line, likewise"),
        bind(Approval, &[Char('y')], A::Decide(AllowOnce), "allow once", "Allow it once"),
        bind(Approval, &[Char('a')], A::Decide(AllowAlways), "always allow", "Allow it now and from now on"),
        bind(Approval, &[Char('n')], A::Decide(Deny), "deny", "Deny it"),
        bind(Conversations, &[ENTER], A::Open, "open", "Open the conversation"),
        bind(Conversations, &[Char('n'), Ctrl('n')], A::NewConversation, "new", "Start a new conversation"),
        bind(Missions, &[ENTER], A::Open, "read", "Read the mission and its result"),
        bind(Missions, &[Char('n')], A::Compose, "new mission", "Write a new mission"),
        bind(Propose, &[Ctrl('s')], A::Propose, "propose", "Propose it to the operatrice"),
        bind(Propose, &[Code(KeyCode::Tab)], A::NextBee, "next bee", "Choose the next bee"),
        bind(Propose, &[ENTER, Ctrl('j')], A::NewLine, "", "Start a new line"),
        bind(Login, &[ENTER], A::SaveKey, "save", "Save the key"),
        bind(Login, &[ENTER], A::LogIn, "try again", "Try again after a failure"),
        bind(Reading, &[UP, Char('k')], A::Line(-1), "up", "Move up"),
        bind(Reading, &[DOWN, Char('j')], A::Line(1), "down", "Move down"),
        bind(Reading, &[PAGE_UP], A::Screen(-1), "", "Move up a screen"),
        bind(Reading, &[PAGE_DOWN, Char(' ')], A::Screen(1), "", "Move down a screen"),
        bind(Everywhere, &[ESC, Ctrl('c')], A::Back, "back", "Go back; a draft is kept"),
        bind(Everywhere, &[Ctrl('q'), Ctrl('c')], A::Quit, "quit", "Leave; a turn that is running goes on"),
        bind(Everywhere, &[Ctrl('g'), Code(KeyCode::F(1))], A::Help, "help", "Show or hide this help"),
    ]
};

pub(super) fn action(state: &State, event: KeyEvent) -> Option<Action> {
    active(state).find(|row| row.keys.iter().any(|key| key.matches(event))).map(|row| row.action)
}

pub(super) fn footer(state: &State) -> Vec<(String, &'static str)> {
    // With nothing typed, the room is better spent on the ways out of this page.
    let is_idle =
        |row: &Binding| matches!(row.action, Action::Send | Action::NewLine) && state.editor.is_empty();
    let shown = active(state).filter(|row| !row.hint.is_empty() && !is_idle(row));
    shown.map(|row| (row.keys[0].to_string(), row.hint)).collect()
}

/// The key of an action, for a sentence that names it.
pub(super) fn name(action: Action) -> String {
    TABLE.iter().find(|row| row.action == action).map(|row| row.keys[0].to_string()).unwrap_or_default()
}

fn active(state: &State) -> impl Iterator<Item = &'static Binding> {
    let places: &[Place] = match state.page {
        _ if state.help.is_some() => &[Place::Reading],
        Page::Chat => &[Place::Chat],
        Page::Approval(_) => &[Place::Approval, Place::Reading],
        Page::Conversations => &[Place::Conversations, Place::Reading],
        Page::Missions => &[Place::Missions, Place::Reading],
        Page::Mission(_) => &[Place::Reading],
        Page::Propose => &[Place::Propose],
        Page::Login(_) => &[Place::Login],
    };
    let here = |row: &&Binding| row.place == Place::Everywhere || places.contains(&row.place);
    TABLE.iter().filter(here).filter(|row| is_enabled(state, row.action))
}

fn is_enabled(state: &State, action: Action) -> bool {
    let in_chat = state.page == Page::Chat && state.help.is_none();
    match (action, &state.page) {
        (Action::Abort, _) => state.thread.is_busy(),
        (Action::Latest, _) => state.transcript.top.is_some(),
        (Action::Back, _) => !in_chat,
        (Action::Line(_), _) if in_chat => state.editor.is_empty(),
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
        (Action::Propose, _) => !state.missions.proposing,
        (Action::SaveKey, page) => *page == Page::Login(Login::TypingKey),
        (Action::LogIn, Page::Login(login)) => matches!(login, Login::Failed(_)),
        _ => true,
    }
}
