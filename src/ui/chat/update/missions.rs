//! Follows the employee's missions: when to ask the supervisor, and what its answers change.
//! It never asks again while an answer is awaited.

use std::path::PathBuf;

use jiff::SignedDuration;

use crate::base::language::t;
use crate::protocol::{Mission, OpenBee};
use crate::ui::chat::composer::replace;
use crate::ui::chat::event::{Answer, Effect};
use crate::ui::chat::state::{Page, State};

const POLL_WHILE_WATCHING: SignedDuration = SignedDuration::from_secs(1);
const POLL_WHILE_CHATTING: SignedDuration = SignedDuration::from_secs(10);

pub(super) fn poll(state: &mut State) -> Vec<Effect> {
    let now = state.now;
    let missions = &mut state.missions;
    let pause = match state.page {
        Page::Missions | Page::Mission(_) => POLL_WHILE_WATCHING,
        // Even with none open, since their AI may propose one at any time.
        _ => POLL_WHILE_CHATTING,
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

pub(super) fn listed(state: &mut State, answer: Answer<(Vec<OpenBee>, Vec<Mission>)>) {
    state.missions.answered = Some(state.now);
    state.missions.problem = answer.as_ref().err().cloned();
    let Ok((bees, list)) = answer else { return };
    let before = std::mem::take(&mut state.missions.list);
    state.missions.followed.take_in(&list);
    if state.page == Page::Missions {
        let selected = before.get(state.cursor).map(|mission| mission.id);
        state.cursor = list.iter().position(|mission| Some(mission.id) == selected).unwrap_or(0);
    }
    (state.missions.bees, state.missions.list, state.missions.loaded) = (bees, list, true);
}

pub(super) fn proposed(state: &mut State, outcome: Answer<Box<Mission>>) -> Vec<Effect> {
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
    replace(&mut state.missions.editor, "");
    state.missions.files.clear();
    state.missions.list.retain(|listed| listed.id != id);
    state.missions.list.insert(0, mission);
    if state.page == Page::Propose {
        state.go(Page::Mission(id));
    }
    vec![Effect::ShowMission(id)]
}

pub(super) fn found(state: &mut State, file: Answer<PathBuf>) {
    match file {
        Ok(file) => {
            state.missions.files.retain(|other| *other != file);
            state.missions.files.push(file);
            replace(&mut state.missions.path_editor, "");
            if state.page == Page::Attach {
                state.go(Page::Propose);
            }
        }
        Err(reason) => state.complain(t!("Not attached: {reason}.", "Non joint : {reason}.")),
    }
}
