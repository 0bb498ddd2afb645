//! What the Gateway's events and answers change: turns, what the AI asks, conversations, models and the login.
//! A message that was not sent is never lost: it goes back to its draft.

use crate::base::language::{t, tr};
use crate::cell::gateway::{self, Conversation, Ending, Model, Progress};
use crate::ui::chat::event::{Answer, Effect};
use crate::ui::chat::state::{Login, Page, State};

pub(super) fn receive(state: &mut State, event: gateway::Event) -> Vec<Effect> {
    let mut effects = Vec::new();
    match event {
        gateway::Event::ApprovalAsked(approval) if state.is_pending(&approval) => {}
        gateway::Event::ApprovalAsked(approval) => state.approvals.push(approval),
        gateway::Event::ApprovalSettled { id } => state.approvals.retain(|approval| approval.id != id),
        gateway::Event::QuestionsAsked(asked) if state.questions.contains(&asked) => {}
        gateway::Event::QuestionsAsked(asked) => state.questions.push(asked),
        gateway::Event::QuestionsSettled { id } => state.questions.retain(|asked| asked.id != id),
        gateway::Event::Turn { conversation, run, progress } => {
            if let Progress::Ended(ending) = &progress {
                effects.push(Effect::ListConversations);
                match ending {
                    Ending::Failed { needs_login: true, .. } => state.needs_login = true,
                    Ending::Done(_) if state.needs_login => effects.push(Effect::CheckLogin),
                    _ => {}
                }
            }
            if conversation == state.thread.key && state.thread.advance(&run, progress, state.now) {
                effects.push(state.thread.reload());
            }
        }
    }
    effects
}

pub(super) fn sent(state: &mut State, run: &str, outcome: Answer<()>, refused: bool) -> Vec<Effect> {
    let Some(at) = state.composer.outbox.iter().position(|message| message.run == run) else {
        return Vec::new();
    };
    let message = state.composer.outbox.remove(at);
    let Err(reason) = outcome else {
        let was_sent_before = state.composer.doubtful.take_if(|doubtful| *doubtful == message).is_some();
        // A repeated run starts nothing and announces nothing, so only the history can say how it went.
        let reload = was_sent_before.then(|| state.thread.reload());
        return reload.into_iter().chain([Effect::ListConversations]).collect();
    };
    if message.conversation == state.thread.key {
        state.thread.withdraw(&message);
    }
    state.composer.give_back(&message, &state.thread.key);
    state.composer.doubtful = (!refused).then_some(message);
    let verdict = if refused {
        tr("Not sent", "Non envoyé")
    } else {
        tr("Perhaps not sent", "Peut-être non envoyé")
    };
    state.complain(t!(
        "{verdict}: {reason}. Your message is kept.",
        "{verdict} : {reason}. Votre message est gardé."
    ));
    Vec::new()
}

/// The selection stays on its conversation when the order changes.
pub(super) fn list_conversations(state: &mut State, conversations: Vec<Conversation>) {
    if state.page == Page::Conversations {
        let selected = state.conversations.get(state.cursor).map(|listed| &listed.key);
        state.cursor = conversations.iter().position(|listed| Some(&listed.key) == selected).unwrap_or(0);
    }
    state.conversations = conversations;
}

/// The selection starts on the model in use.
pub(super) fn list_models(state: &mut State, models: Answer<Vec<Model>>) {
    state.models = Some(models);
    if state.page == Page::Models {
        let in_use = state.listed_models().iter().position(|model| model.id == state.thread.model());
        state.cursor = in_use.unwrap_or(0);
    }
}

pub(super) fn picked_model(state: &mut State, outcome: Answer<String>) -> Vec<Effect> {
    match outcome {
        Ok(name) => state.inform(t!(
            "This conversation now uses {name}.",
            "Cette conversation utilise maintenant {name}."
        )),
        Err(reason) => {
            state.complain(t!("The model was not changed: {reason}", "Le modèle n'a pas changé : {reason}"))
        }
    }
    vec![state.thread.reload()]
}

pub(super) fn logged_in(state: &mut State, outcome: Answer<()>) {
    let is_watching = matches!(state.page, Page::Login(_));
    match outcome {
        Ok(()) => {
            state.needs_login = false;
            if is_watching {
                state.go(Page::Chat);
            }
            state.inform(tr("Your login is saved.", "Votre connexion est enregistrée."));
        }
        Err(reason) if is_watching => state.page = Page::Login(Login::Failed(reason)),
        Err(reason) => state.complain(reason),
    }
}
