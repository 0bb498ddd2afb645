//! Applies one event to the pane, and says what must be done next.
//! It does no I/O; and nothing but a key ever opens a page that takes an answer.

mod gateway;
mod missions;

use super::actions::act;
use super::composer::{LARGEST_DRAFT, content};
use super::event::{Effect, Event};
use super::state::{Link, Login, Page, State};
use super::{dispatch, layout, pages};
use crate::base::language::t;
use crate::base::text;
use crate::ui::kit::Input;

pub(super) fn update(state: &mut State, event: Event) -> Vec<Effect> {
    let only_time_passes = matches!(event, Event::Tick(_));
    let mut effects = apply(state, event);
    // A release can change the skills at any time, so they are asked for each time that the menu opens.
    if state.menu.follow(state.composer.editor.lines()) && state.link == Link::Up {
        effects.push(Effect::ListSkills);
    }
    if !only_time_passes {
        let width = layout::reading_area(state).width;
        state.transcript.lay_out(&state.thread, &state.theme, width);
    }
    if state.help.is_none() {
        let list = &state.missions.list;
        match state.page {
            Page::Missions => state.missions.followed.saw(list),
            Page::Mission(id) => {
                let shown = list.iter().find(|mission| mission.id == id);
                state.missions.followed.saw(shown.map_or(&[], std::slice::from_ref));
            }
            _ => {}
        }
        state.cursor = state.cursor.min(pages::last_cursor(state));
    }
    effects
}

fn apply(state: &mut State, event: Event) -> Vec<Effect> {
    match event {
        Event::Input(input) => return Vec::from_iter(take_input(state, input)),
        Event::Tick(now) => {
            state.now = now;
            state.approvals.retain(|approval| approval.expires.is_none_or(|expiry| expiry > now));
            state.questions.retain(|asked| asked.expires.is_none_or(|expiry| expiry > now));
            return missions::poll(state);
        }
        Event::Connected { conversations, approvals, questions, needs_login } => {
            let is_untouched =
                !state.thread.loaded && state.composer.editor.is_empty() && state.conversations.is_empty();
            if let Some(latest) = conversations.first().filter(|_| is_untouched) {
                state.switch_to(latest.key.clone());
            }
            (state.link, state.approvals, state.needs_login) = (Link::Up, approvals, needs_login);
            state.questions = questions;
            gateway::list_conversations(state, conversations);
            state.thread.loaded = false;
            return vec![state.thread.reload()];
        }
        Event::Disconnected(reason) => {
            state.link = Link::Down(reason);
            state.approvals.clear();
            state.questions.clear();
        }
        Event::Gateway(event) => return gateway::receive(state, event),
        Event::Sent { run, outcome, refused } => return gateway::sent(state, &run, outcome, refused),
        Event::History { ticket, history } if state.thread.awaits(ticket) => match history {
            Ok(history) => state.thread.load(history, state.now),
            Err(_) if state.link != Link::Up => {}
            Err(reason) => {
                state.thread.loaded = true;
                state.complain(t!(
                    "Earlier messages cannot be shown: {reason}",
                    "Les messages plus anciens ne peuvent être montrés : {reason}"
                ));
            }
        },
        Event::Conversations(Ok(conversations)) => gateway::list_conversations(state, conversations),
        Event::Decided { id, outcome: Ok(()) } => state.approvals.retain(|approval| approval.id != id),
        Event::Answered { id, outcome: Ok(()) } => {
            state.questions.retain(|asked| asked.id != id);
            state.answers.take_if(|answers| answers.asked.id == id && state.page != Page::Question);
        }
        Event::Decided { outcome: Err(reason), .. } | Event::Answered { outcome: Err(reason), .. } => state
            .complain(t!(
                "Your answer was not taken: {reason}",
                "Votre réponse n'a pas été prise : {reason}"
            )),
        // The turn may have ended unseen, which the history shows.
        Event::Aborted(Ok(())) => return vec![state.thread.reload()],
        Event::Aborted(Err(reason)) => {
            state.complain(t!("The turn was not stopped: {reason}", "Le tour n'a pas été arrêté : {reason}"))
        }
        Event::Skills(Ok(skills)) => state.menu.skills = skills,
        Event::Models(models) => gateway::list_models(state, models),
        Event::ModelPicked(outcome) => return gateway::picked_model(state, outcome),
        Event::Allowances(allowances) => state.allowances = Some(allowances),
        Event::FileAccess(access) => state.file_access = Some(access),
        Event::NeedsLogin(Ok(needed)) => state.needs_login = needed,
        Event::LoginCode(code) if state.page == Page::Login(Login::Working) => {
            state.page = Page::Login(Login::Code(code));
        }
        Event::LoggedIn(outcome) => gateway::logged_in(state, outcome),
        Event::Missions(answer) => missions::listed(state, answer),
        Event::Mission(Ok(detail)) => state.missions.detail = Some(detail),
        Event::Mission(Err(reason)) => state.complain(reason),
        Event::FileFound(file) => missions::found(state, file),
        Event::Proposed(outcome) => return missions::proposed(state, outcome),
        Event::History { .. }
        | Event::LoginCode(_)
        | Event::Skills(Err(_))
        | Event::Conversations(Err(_))
        | Event::NeedsLogin(Err(_)) => {}
    }
    Vec::new()
}

fn take_input(state: &mut State, input: Input) -> Option<Effect> {
    match input {
        Input::Key(key) => {
            state.notice = None;
            match dispatch::action(state, key) {
                Some(action) => return act(state, action),
                None => drop(state.field()?.input(key)),
            }
        }
        Input::Paste(pasted) => {
            let field = state.field()?;
            if content(field).len() + pasted.len() <= LARGEST_DRAFT {
                field.insert_str(text::visible(&pasted));
            } else {
                let limit = LARGEST_DRAFT / 1024;
                state.complain(t!(
                    "Not pasted: the text would be over {limit} KiB. Send it in parts.",
                    "Non collé : le texte dépasserait {limit} Kio. Envoyez-le en plusieurs fois."
                ));
            }
        }
        Input::Resize(width, height) => state.size = (width, height).into(),
        Input::Mouse(_) | Input::Closed => {}
    }
    None
}
