//! What each key does.
//! Only a key gets here: a paste or a message from the Gateway never does.

use super::answers::Answers;
use super::composer::{LARGEST_DRAFT, content, replace};
use super::event::{Effect, Message};
use super::keys::Action;
use super::state::{Link, Login, Page, State};
use super::{commands, layout, pages};
use crate::base::language::{t, tr};
use crate::base::text;
use crate::cell::gateway::Conversation;

const LONGEST_TITLE: usize = 60;

pub(super) fn act(state: &mut State, action: Action) -> Option<Effect> {
    match action {
        Action::Send => return send(state),
        Action::NewLine => state.field()?.insert_newline(),
        Action::Abort => return Some(Effect::Abort { conversation: state.thread.key.clone() }),
        Action::Review => review(state),
        Action::Highlight(by) => {
            state.answers.as_mut()?.highlight(by);
            state.cursor = pages::cursor_for_choice(state);
        }
        Action::Tick => state.answers.as_mut()?.tick(),
        Action::PreviousQuestion => {
            state.answers.as_mut()?.step -= 1;
            state.cursor = 0;
        }
        Action::Answer => {
            state.cursor = 0;
            let answers = state.answers.as_mut()?.accept()?;
            return answer(state, Some(answers));
        }
        Action::Decline => return answer(state, None),
        Action::PickCommand(by) => state.menu.step(by),
        Action::CloseMenu => state.menu.close(),
        Action::Complete | Action::RunCommand => {
            let (draft, is_whole) = state.menu.completion()?;
            replace(&mut state.composer.editor, &draft);
            return if action == Action::RunCommand && is_whole { send(state) } else { None };
        }
        Action::Models => {
            state.models = None;
            state.go(Page::Models);
            return Some(Effect::ListModels);
        }
        Action::Usage => {
            state.allowances = None;
            state.go(Page::Usage);
            return (!state.uses_key).then_some(Effect::ListAllowances);
        }
        Action::Files => {
            state.file_access = None;
            state.go(Page::Files);
            return Some(Effect::FindFileAccess);
        }
        Action::Decide(decision) => {
            let Page::Approval(approval) = state.page.clone() else { return None };
            state.go(Page::Chat);
            return Some(Effect::Decide(approval, decision));
        }
        Action::NewConversation => {
            let key = Conversation::key_of(&format!("chat-{}", state.new_id()));
            // A conversation with no message is never listed, so its draft moves on with the employee.
            let is_listed = state.conversations.iter().any(|listed| listed.key == state.thread.key);
            if let Some(draft) = (!is_listed).then(|| content(&state.composer.editor)) {
                state.composer.editor.clear();
                state.composer.drafts.insert(key.clone(), draft);
            }
            state.switch_to(key);
            state.thread.loaded = true;
            state.go(Page::Chat);
            // It has no history yet, but the answer names its model.
            return (state.link == Link::Up).then(|| state.thread.reload());
        }
        Action::Conversations => {
            state.go(Page::Conversations);
            let open = state.conversations.iter().position(|listed| listed.key == state.thread.key);
            state.cursor = open.unwrap_or(0);
            return (state.link == Link::Up).then_some(Effect::ListConversations);
        }
        Action::ToolDetail => state.transcript.unfolded ^= true,
        Action::Missions => {
            state.go(Page::Missions);
            return state.missions.answered.take().map(|_| Effect::ListMissions);
        }
        Action::Compose => {
            state.missions.settle_on_a_bee();
            state.go(Page::Propose);
        }
        Action::NextBee => state.missions.next_bee(),
        Action::ChooseFile => state.go(Page::Attach),
        Action::Attach => {
            let typed = content(&state.missions.path_editor).trim().to_owned();
            return (!typed.is_empty()).then_some(Effect::FindFile(typed));
        }
        Action::Detach => drop(state.missions.files.pop()),
        Action::Propose => return propose(state),
        Action::LogIn if state.uses_key => state.go(Page::Login(Login::TypingKey)),
        Action::LogIn => {
            state.go(Page::Login(Login::Working));
            return Some(Effect::LogInWithCode);
        }
        Action::SaveKey => {
            let key = content(&state.key_editor);
            state.go(Page::Login(Login::Working));
            return Some(Effect::LogInWithKey(key));
        }
        Action::Open => return open(state),
        Action::Line(rows) => return scroll(state, rows),
        Action::Screen(screens) => {
            return scroll(
                state,
                screens * layout::reading_area(state).height.saturating_sub(1).max(1) as isize,
            );
        }
        Action::Latest => state.transcript.top = None,
        Action::Back => return back(state),
        Action::Help => state.help = state.help.xor(Some(0)),
        Action::Quit => return Some(Effect::Quit),
    }
    None
}

/// A command comes before a question.
fn review(state: &mut State) {
    if let Some(approval) = state.approvals.first() {
        state.go(Page::Approval(approval.clone()));
    } else if let Some(asked) = state.next_questions().cloned() {
        let begun = state.answers.take().filter(|answers| answers.asked == asked);
        state.answers = Some(begun.unwrap_or_else(|| Answers::new(asked, &state.theme)));
        state.go(Page::Question);
    } else {
        state.inform(tr(
            "No command or question waits for you.",
            "Aucune commande ni question ne vous attend.",
        ));
    }
}

fn answer(state: &mut State, answers: Option<Vec<Vec<String>>>) -> Option<Effect> {
    state.go(Page::Chat);
    Some(Effect::Answer(state.answers.as_ref()?.asked.clone(), answers))
}

fn send(state: &mut State) -> Option<Effect> {
    let text = content(&state.composer.editor).trim_end().to_owned();
    if text.is_empty() {
        return None;
    }
    if let Some(action) = commands::action_of(&text) {
        replace(&mut state.composer.editor, "");
        return act(state, action);
    }
    if text.len() > LARGEST_DRAFT {
        state.complain(t!(
            "Not sent: a message is at most {} KiB. Shorten it.",
            "Non envoyé : un message fait au plus {} Kio. Raccourcissez-le.",
            LARGEST_DRAFT / 1024
        ));
        return None;
    }
    if !state.is_ready() {
        state.complain(tr(
            "Not sent: your Gateway is not connected yet. Your message is kept.",
            "Non envoyé : votre Gateway n'est pas encore connectée. Votre message est gardé.",
        ));
        return None;
    }
    let conversation = state.thread.key.clone();
    let again = state
        .composer
        .doubtful
        .clone()
        .filter(|message| message.conversation == conversation && message.text == text);
    let message = match again {
        Some(message) => message,
        None => Message { conversation, run: state.new_id(), text },
    };
    let opening = message.text.trim_start().lines().next().filter(|_| state.thread.entries.is_empty());
    let title = opening.map(|line| text::shorten(line, LONGEST_TITLE));
    replace(&mut state.composer.editor, "");
    state.thread.post(&message, state.now);
    state.transcript.top = None;
    state.composer.outbox.push(message.clone());
    let model = state.thread.first_model.clone().filter(|_| title.is_some());
    Some(Effect::Send { message, title, model })
}

fn propose(state: &mut State) -> Option<Effect> {
    let text = content(&state.missions.editor);
    if text.trim().is_empty() {
        state.complain(tr(
            "The mission is empty. Write what the bee should do.",
            "La mission est vide. Écrivez ce que l'abeille doit faire.",
        ));
        return None;
    }
    let bee = state.missions.bee.clone()?;
    state.missions.proposing = true;
    Some(Effect::Propose { bee, text, files: state.missions.files.clone() })
}

fn open(state: &mut State) -> Option<Effect> {
    if state.page == Page::Missions {
        let id = state.missions.list.get(state.cursor)?.id;
        state.go(Page::Mission(id));
        return Some(Effect::ShowMission(id));
    }
    if state.page == Page::Models {
        let model = state.listed_models().get(state.cursor)?.clone();
        state.go(Page::Chat);
        if state.thread.loaded && state.thread.entries.is_empty() {
            state.thread.first_model = Some(model.id);
            return None;
        }
        return Some(Effect::PickModel { conversation: state.thread.key.clone(), model });
    }
    let key = state.conversations.get(state.cursor)?.key.clone();
    state.go(Page::Chat);
    (key != state.thread.key).then(|| {
        state.switch_to(key);
        state.thread.reload()
    })
}

fn scroll(state: &mut State, rows: isize) -> Option<Effect> {
    if state.page == Page::Chat && state.help.is_none() {
        let was_at_the_top = state.transcript.scroll(rows, layout::reading_area(state).height.into());
        return if was_at_the_top && rows < 0 { state.thread.load_older() } else { None };
    }
    let last = pages::last_cursor(state);
    let cursor = state.help.as_mut().unwrap_or(&mut state.cursor);
    *cursor = cursor.saturating_add_signed(rows).min(last);
    None
}

fn back(state: &mut State) -> Option<Effect> {
    if state.help.take().is_some() {
        return None;
    }
    let was_signing_in = matches!(state.page, Page::Login(_));
    let row = state.missions.list.iter().position(|mission| state.page == Page::Mission(mission.id));
    state.go(match state.page {
        Page::Attach => Page::Propose,
        Page::Mission(_) | Page::Propose => Page::Missions,
        _ => Page::Chat,
    });
    state.cursor = row.unwrap_or(0);
    was_signing_in.then_some(Effect::CancelLogin)
}
