//! Applies one event to the pane, and says what must be done next.
//! It does no I/O; and nothing but a key ever opens a page that takes an answer.

use jiff::{SignedDuration, Timestamp};

use super::actions::act;
use super::event::{Answer, Effect, Event};
use super::state::{LARGEST_DRAFT, Link, Login, Page, State, content, replace};
use super::{dispatch, keys, layout, pages};
use crate::base::language::{t, term, tr};
use crate::base::text;
use crate::cell::gateway::{self, Conversation, Ending, Progress};
use crate::protocol::{Mission, OpenBee};
use crate::ui::kit::Input;

const POLL_WHILE_WATCHING: SignedDuration = SignedDuration::from_secs(1);
const POLL_WHILE_CHATTING: SignedDuration = SignedDuration::from_secs(10);

pub(super) fn update(state: &mut State, event: Event) -> Vec<Effect> {
    let only_time_passes = matches!(event, Event::Tick(_));
    let effects = apply(state, event);
    if !only_time_passes {
        let width = layout::reading_area(state).width;
        state.transcript.lay_out(&state.thread, &state.theme, width);
    }
    if state.help.is_none() {
        state.cursor = state.cursor.min(pages::last_cursor(state));
    }
    effects
}

fn apply(state: &mut State, event: Event) -> Vec<Effect> {
    match event {
        Event::Input(input) => return Vec::from_iter(take_input(state, input)),
        Event::Tick(now) => return tick(state, now),
        Event::Connected { conversations, approvals, needs_login } => {
            let is_untouched =
                !state.thread.loaded && state.editor.is_empty() && state.conversations.is_empty();
            if let Some(latest) = conversations.first().filter(|_| is_untouched) {
                state.switch_to(latest.key.clone());
            }
            (state.link, state.approvals, state.needs_login) = (Link::Up, approvals, needs_login);
            list_conversations(state, conversations);
            state.thread.loaded = false;
            return vec![state.thread.reload()];
        }
        Event::Disconnected(reason) => {
            state.link = Link::Down(reason);
            state.approvals.clear();
        }
        Event::Gateway(event) => return hear(state, event),
        Event::Sent { run, outcome, refused } => return sent(state, &run, outcome, refused),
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
        Event::Conversations(Ok(conversations)) => list_conversations(state, conversations),
        Event::Decided { id, outcome: Ok(()) } => state.approvals.retain(|approval| approval.id != id),
        Event::Decided { outcome: Err(reason), .. } => state.complain(t!(
            "Your answer was not taken: {reason}",
            "Votre réponse n'a pas été prise : {reason}"
        )),
        // The turn may have ended unseen, which the history shows.
        Event::Aborted(Ok(())) => return vec![state.thread.reload()],
        Event::Aborted(Err(reason)) => {
            state.complain(t!("The turn was not stopped: {reason}", "Le tour n'a pas été arrêté : {reason}"))
        }
        Event::NeedsLogin(Ok(needed)) => state.needs_login = needed,
        Event::LoginCode(code) if state.page == Page::Login(Login::Working) => {
            state.page = Page::Login(Login::Code(code));
        }
        Event::LoggedIn(outcome) => logged_in(state, outcome),
        Event::Missions(answer) => list_missions(state, answer),
        Event::Mission(Ok(detail)) => state.missions.detail = Some(detail),
        Event::Mission(Err(reason)) => state.complain(reason),
        Event::Proposed(outcome) => return proposed(state, outcome),
        Event::History { .. }
        | Event::LoginCode(_)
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

fn tick(state: &mut State, now: Timestamp) -> Vec<Effect> {
    state.now = now;
    state.approvals.retain(|approval| approval.expires.is_none_or(|expiry| expiry > now));
    let missions = &mut state.missions;
    let pause = match state.page {
        Page::Missions | Page::Mission(_) => POLL_WHILE_WATCHING,
        _ if !missions.loaded || missions.list.iter().any(|mission| !mission.state.has_ended()) => {
            POLL_WHILE_CHATTING
        }
        _ => return Vec::new(),
    };
    if missions.answered.take_if(|answered| now.duration_since(*answered).abs() >= pause).is_none() {
        return Vec::new();
    }
    match state.page {
        Page::Mission(id) if missions.problem.is_none() => {
            vec![Effect::ListMissions, Effect::ShowMission(id)]
        }
        _ => vec![Effect::ListMissions],
    }
}

fn hear(state: &mut State, event: gateway::Event) -> Vec<Effect> {
    let mut effects = Vec::new();
    match event {
        gateway::Event::ApprovalAsked(approval) if state.is_pending(&approval) => {}
        gateway::Event::ApprovalAsked(approval) => state.approvals.push(approval),
        gateway::Event::ApprovalSettled { id } => state.approvals.retain(|approval| approval.id != id),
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

fn sent(state: &mut State, run: &str, outcome: Answer<()>, refused: bool) -> Vec<Effect> {
    let Some(at) = state.outbox.iter().position(|message| message.run == run) else { return Vec::new() };
    let message = state.outbox.remove(at);
    let Err(reason) = outcome else {
        let was_sent_before = state.doubtful.take_if(|doubtful| *doubtful == message).is_some();
        // A repeated run starts nothing and announces nothing, so only the history can say how it went.
        let reload = was_sent_before.then(|| state.thread.reload());
        return reload.into_iter().chain([Effect::ListConversations]).collect();
    };
    if message.conversation == state.thread.key {
        state.thread.withdraw(&message);
    }
    state.give_back(&message);
    state.doubtful = (!refused).then_some(message);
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
fn list_conversations(state: &mut State, conversations: Vec<Conversation>) {
    if state.page == Page::Conversations {
        let selected = state.conversations.get(state.cursor).map(|listed| &listed.key);
        state.cursor = conversations.iter().position(|listed| Some(&listed.key) == selected).unwrap_or(0);
    }
    state.conversations = conversations;
}

fn logged_in(state: &mut State, outcome: Answer<()>) {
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

fn list_missions(state: &mut State, answer: Answer<(Vec<OpenBee>, Vec<Mission>)>) {
    state.missions.answered = Some(state.now);
    state.missions.problem = answer.as_ref().err().cloned();
    let Ok((bees, list)) = answer else { return };
    let before = std::mem::take(&mut state.missions.list);
    let was_open =
        |mission: &Mission| before.iter().any(|old| old.id == mission.id && !old.state.has_ended());
    if state.page == Page::Chat
        && let Some(ended) = list.iter().find(|mission| mission.state.has_ended() && was_open(mission))
    {
        let key = keys::name(keys::Action::Missions);
        state.inform(t!(
            "Mission {}: {}. {key} to read it.",
            "Mission {} : {}. {key} pour la lire.",
            ended.id,
            term(ended.state.into())
        ));
    }
    if state.page == Page::Missions {
        let selected = before.get(state.cursor).map(|mission| mission.id);
        state.cursor = list.iter().position(|mission| Some(mission.id) == selected).unwrap_or(0);
    }
    (state.missions.bees, state.missions.list, state.missions.loaded) = (bees, list, true);
}

fn proposed(state: &mut State, outcome: Answer<Box<Mission>>) -> Vec<Effect> {
    state.missions.proposing = false;
    let mission = match outcome {
        Ok(mission) => *mission,
        Err(reason) => {
            state.complain(t!(
                "Not proposed: {reason}. Your text is kept.",
                "Non proposée : {reason}. Votre texte est gardé."
            ));
            return Vec::new();
        }
    };
    let id = mission.id;
    replace(&mut state.mission_editor, "");
    state.missions.list.retain(|listed| listed.id != id);
    state.missions.list.insert(0, mission);
    if state.page == Page::Propose {
        state.go(Page::Mission(id));
    }
    vec![Effect::ShowMission(id)]
}
