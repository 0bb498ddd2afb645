//! What each action of the key table does.

mod confirm;
mod travel;
mod trust;
mod workflows;

use self::confirm::{cell_command, needs_confirming};
use self::travel::travel;
use super::document::{Document, Subject};
use super::event::{Effect, Exit, Handover, Purpose};
use super::form::Form;
use super::forms;
use super::keys::{self, Action, Motion, Pane, TABS};
use super::state::{Hosting, Layer, State};
use crate::protocol::{AlertState, CycleState, Horizon, LogId, MissionState, Phare, Request, SwarmletState};
use crate::text;

/// Whether an action has something to act on. The footer shows only those that do.
pub fn applies(state: &State, action: Action) -> bool {
    let mission = state.mission_row().map(|mission| mission.state);
    match action {
        Action::Approve | Action::Reject => {
            state.mission_detail().is_some_and(|detail| detail.mission.state == MissionState::Proposed)
        }
        Action::Retry => mission.is_some_and(MissionState::has_ended),
        Action::StopMission => mission.is_some_and(|state| !state.has_ended()),
        Action::StopCycle => state.cycle().is_some_and(|cycle| cycle.state == CycleState::Running),
        Action::ReviewNext => state.waiting().next().is_some(),
        Action::NextQuestion => !state.live.questions.is_empty(),
        Action::ShowDiff => state.mission_detail().is_some_and(|detail| detail.branch.is_some()),
        Action::Open => opened(state).is_some(),
        Action::Acknowledge => state.alert().is_some_and(|alert| alert.state == AlertState::Open),
        Action::RemovePhare => !phares(state).is_empty(),
        Action::NewMission | Action::NewPhare | Action::PauseAll => !state.live.bees.is_empty(),
        Action::ShowHorizon | Action::Pause | Action::EditBee | Action::RemoveBee => state.bee().is_some(),
        Action::VerifyCell | Action::ToggleCell | Action::Gateway(_) => state.cell().is_some(),
        Action::Release(action) => workflows::confirmation(state, action).is_some(),
        Action::Decide(_) | Action::Adopt | Action::ResetBee => trust::confirmation(state, action).is_some(),
        Action::AdoptItem => {
            horizon(state).is_some_and(|horizon| horizon.items().any(|(_, entry)| entry.teinte.is_public()))
        }
        Action::StopSwarmlet => {
            state.swarmlet().is_some_and(|swarmlet| swarmlet.state == SwarmletState::Running)
        }
        Action::RunSwarmlet => state.swarmlet().is_some(),
        Action::NextField(_) => {
            matches!(state.layers.last(), Some(Layer::Form(form)) if form.fields.len() > 1)
        }
        _ => true,
    }
}

pub fn act(state: &mut State, action: Action) -> Option<Effect> {
    if !applies(state, action) {
        state.complain(match action {
            Action::NewMission | Action::NewPhare => {
                format!("First add a bee: {} on the overview.", keys::key(Action::NewBee))
            }
            Action::NextQuestion if state.waiting().next().is_some() => {
                format!(
                    "No question waits. To approve a mission, first read it: {}.",
                    keys::key(Action::ReviewNext)
                )
            }
            Action::ReviewNext => "No mission waits for approval.".to_owned(),
            _ => "That key has nothing to act on here.".to_owned(),
        });
        return None;
    }
    let theme = state.theme;
    match action {
        Action::Move(motion) => return travel(state, motion),
        Action::Tab(tab) => (state.tab, state.layers) = (tab, Vec::new()),
        Action::NextTab(by) => {
            let at = TABS.iter().position(|tab| *tab == state.tab)? as isize;
            state.tab = TABS[(at + by).rem_euclid(TABS.len() as isize) as usize];
        }
        Action::Open => state.layers.push(opened(state)?),
        Action::Back => back(state),
        Action::Help if state.pane() == Pane::Help => back(state),
        Action::Help => state.layers.push(Layer::Help { about: state.pane(), scroll: 0 }),
        Action::Quit if state.hosting == Hosting::Hosted && state.connected => state.layers.push(Layer::Quit),
        Action::Quit | Action::LeaveRunning => return Some(Effect::Exit(Exit::Leave)),
        Action::StopSupervisor => return Some(Effect::Exit(Exit::StopSupervisor)),
        Action::ShowHorizon => {
            state.layers.push(Layer::Horizon { bee: state.bee()?.name.clone(), scroll: 0 })
        }
        Action::ShowNectar => state.layers.push(Layer::Nectar { scroll: 0 }),
        Action::ShowJournal => {
            return Some(Effect::Call(vec![Request::JournalList { before: None }], Purpose::Journal));
        }
        Action::AdoptItem => open_form(state, forms::adopt(state.bee()?, horizon(state)?)),
        Action::StopSwarmlet => {
            let name = state.swarmlet()?.name.clone();
            let question = format!("Stop the runs of {name}?");
            state.layers.push(Layer::Confirm {
                question,
                effect: call(Request::SwarmletStop { name }, "It is stopping.".to_owned()),
            });
        }
        Action::RunSwarmlet => open_form(state, forms::run_swarmlet(&theme, state.swarmlet()?)),
        Action::Search => open_form(state, forms::search(&theme, state.bee()?)),
        Action::ShowDiff => {
            let id = state.mission_detail()?.mission.id;
            return Some(Effect::Handover(Handover::Diff(id), Purpose::Diff(id)));
        }
        Action::NextQuestion => {
            state.layers.push(Layer::Document(Document::question(state.live.questions.first()?)))
        }
        Action::Take | Action::Answer => match state.layers.last()? {
            Layer::Document(Document { subject: Subject::Diff { mission, branch }, .. }) => {
                return Some(Effect::Handover(
                    Handover::Take { mission: *mission, tip: branch.tip.clone() },
                    Purpose::Quote,
                ));
            }
            Layer::Document(Document { subject: Subject::Question(id), .. }) => {
                open_form(state, forms::answer(&theme, *id))
            }
            _ => {}
        },
        Action::ReviewNext => {
            let id = state.waiting().next()?.id;
            state.layers.push(Layer::review(id));
        }

        Action::NewMission => open_form(state, forms::mission(state)),
        Action::NewPhare => open_form(state, forms::phare(state)),
        Action::RemovePhare => open_form(state, forms::remove_phare(&phares(state))),
        Action::NewBee => open_form(state, forms::new_bee(&theme, &state.live.bees)),
        Action::EditBee => open_form(state, forms::edit_bee(&theme, state.bee()?)),
        Action::SetKey => open_form(state, forms::set_key(&theme, state.bee())),
        Action::Reject => open_form(state, forms::reject(&theme, state.mission_detail()?)),
        Action::Acknowledge => open_form(state, forms::acknowledge(&theme, state.alert()?)),
        Action::NewCell => open_form(state, forms::new_cell(&theme)),
        Action::NextField(by) => top_form(state)?.step(by),
        Action::Submit => return submit(state),
        Action::Yes => {
            return if let Layer::Confirm { effect, .. } = state.layers.pop()? { Some(effect) } else { None };
        }

        Action::Approve | Action::Adopt if !has_read(state) => {
            state.complain("There is more to read first.");
            return travel(state, Motion::Pages(1));
        }
        Action::Approve => return approve(state),
        Action::Retry => {
            let id = state.mission_row()?.id;
            return Some(call(
                Request::MissionRevise { id, text: None, cycles: None, schedule: None },
                format!("Mission {id} waits for a new approval."),
            ));
        }
        Action::Pause => {
            let (name, paused) =
                state.bee().map(|bee| (bee.name.clone(), bee.paused_by.is_some() || bee.rest.is_some()))?;
            return Some(match paused {
                true => {
                    call(Request::BeeResume { name: Some(name.clone()) }, format!("{name} may fly again."))
                }
                false => call(
                    Request::BeePause { name: Some(name.clone()) },
                    format!("{name} is paused: it starts no new cycle."),
                ),
            });
        }
        Action::VerifyCell => return Some(cell_command("verify", &state.cell()?.name)),
        Action::PauseAll
        | Action::RemoveBee
        | Action::StopCycle
        | Action::StopMission
        | Action::ToggleCell
        | Action::Release(_)
        | Action::Decide(_)
        | Action::Adopt
        | Action::ResetBee
        | Action::Gateway(_) => {
            let (question, effect) = needs_confirming(state, action)?;
            state.layers.push(Layer::Confirm { question, effect });
        }
    }
    None
}

fn call(request: Request, notice: String) -> Effect {
    Effect::Call(vec![request], Purpose::Say(notice))
}

fn has_read(state: &State) -> bool {
    let digest = state.mission_detail().map(|detail| &detail.digest);
    matches!(state.layers.last(), Some(Layer::Review(review)) if review.read.as_ref() == digest)
}

fn horizon(state: &State) -> Option<&Horizon> {
    state.horizon.answer.as_ref()?.as_ref().ok()
}

fn approve(state: &mut State) -> Option<Effect> {
    let detail = state.mission_detail()?.clone();
    let (mission, digest) = (detail.mission, detail.digest);
    let question = format!(
        "Approve mission {}, “{}”?\n\n{} will run it: {}.\nDigest {}",
        mission.id,
        mission.title,
        mission.bee,
        mission.limits_in_words(),
        text::shorten(&digest, 17)
    );
    let effect =
        Effect::Call(vec![Request::MissionApprove { id: mission.id, digest }], Purpose::Approve(mission.id));
    state.layers.push(Layer::Confirm { question, effect });
    None
}

fn opened(state: &State) -> Option<Layer> {
    match state.pane() {
        Pane::Missions => Some(Layer::review(state.mission_row()?.id)),
        Pane::Review => Some(Layer::Log(LogId::Cycle(*state.mission_detail()?.cycle_ids.last()?))),
        _ => state.log_id().map(Layer::Log),
    }
}

fn phares(state: &State) -> Vec<&Phare> {
    let bee = state.bee().map(|bee| &bee.name);
    state.live.phares.iter().filter(|phare| phare.bee.is_none() || phare.bee.as_ref() == bee).collect()
}

fn open_form(state: &mut State, mut form: Form) {
    if let Some(at) = state.drafts.iter().position(|draft| draft.title == form.title) {
        form.resume(state.drafts.remove(at));
    }
    state.layers.push(Layer::Form(form));
}

fn top_form(state: &mut State) -> Option<&mut Form> {
    if let Layer::Form(form) = state.layers.last_mut()? { Some(form) } else { None }
}

fn submit(state: &mut State) -> Option<Effect> {
    let effect = top_form(state)?.submit()?;
    // No answer comes from sudo to close the form, and a run's comes only at its end.
    if matches!(effect, Effect::AsRoot(_) | Effect::Start(_)) {
        back(state);
    }
    Some(effect)
}

fn back(state: &mut State) {
    match state.layers.pop() {
        Some(Layer::Form(form)) if form.keeps_draft => state.drafts.push(form),
        Some(Layer::Log(_)) => state.log.iter_mut().for_each(|window| window.follow()),
        Some(_) => {}
        None => state.picked.bee = None,
    }
}
