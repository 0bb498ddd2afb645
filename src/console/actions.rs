//! What each action of the key table does.

mod trust;
mod workflows;

use super::document::{Document, Subject};
use super::event::{Effect, Exit, Handover, Purpose};
use super::form::Form;
use super::forms;
use super::keys::{self, Action, Motion, Pane, TABS};
use super::state::{Hosting, Layer, State};
use super::view;
use crate::protocol::{
    AlertState, BeeState, CycleState, Horizon, LogId, MissionState, Order, PAGE, Phare, Request,
};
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

fn cell_command(verb: &str, cell: &str) -> Effect {
    Effect::AsRoot(["cell", verb, cell].map(str::to_owned).into())
}

fn needs_confirming(state: &State, action: Action) -> Option<(String, Effect)> {
    Some(match action {
        Action::PauseAll if state.live.bees.iter().all(|bee| bee.state == BeeState::Paused) => (
            "Resume every bee?".to_owned(),
            call(Request::BeeResume { name: None }, "The pause is lifted.".to_owned()),
        ),
        Action::PauseAll => (
            "Pause every bee? Cycles in flight finish.".to_owned(),
            call(Request::BeePause { name: None }, "Every bee is paused.".to_owned()),
        ),
        Action::RemoveBee => {
            let name = state.bee()?.name.clone();
            let question = format!(
                "Remove {name}? Its open missions stop, and its folders move to removed/ in the ruche."
            );
            (question, call(Request::BeeRemove { name: name.clone() }, format!("{name} is removed.")))
        }
        Action::StopCycle => {
            let cycle = state.cycle()?;
            let question =
                format!("Stop cycle {} of {}? Mission {} stops with it.", cycle.id, cycle.bee, cycle.mission);
            (question, call(Request::CycleStop { id: cycle.id }, format!("Cycle {} is stopping.", cycle.id)))
        }
        Action::StopMission => {
            let (id, title) = state.mission_row().map(|mission| (mission.id, &mission.title))?;
            (
                format!("Stop mission {id}, “{title}”?"),
                call(Request::MissionStop { id }, format!("Mission {id} is stopped.")),
            )
        }
        Action::ToggleCell => match state.cell()? {
            cell if cell.enabled => {
                (format!("Shut {} out? Their data is kept.", cell.name), cell_command("disable", &cell.name))
            }
            cell => (format!("Let {} back in?", cell.name), cell_command("enable", &cell.name)),
        },
        Action::Release(action) => workflows::confirmation(state, action)?,
        Action::Gateway(order) => {
            let cell = state.cell()?.name.clone();
            let warning = if order == Order::Start { "" } else { " Its chats are cut off meanwhile." };
            let notice = format!("The keeper of {cell} is told to {order}.");
            (
                format!("Have the Gateway of {cell} {order}?{warning}"),
                call(Request::GatewayOrder { cell, order }, notice),
            )
        }
        _ => return trust::confirmation(state, action),
    })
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

fn travel(state: &mut State, motion: Motion) -> Option<Effect> {
    let (area, last) = (view::page_area(state.size), view::last_scroll(state));
    let by = match motion {
        Motion::Rows(rows) => rows,
        Motion::Pages(pages) => pages * (area.height as isize - 1).max(1),
        Motion::First => isize::MIN,
        Motion::Last => isize::MAX,
    };
    match (state.layers.last_mut(), &mut state.log) {
        (Some(Layer::Log(_)), Some(window)) => match motion {
            Motion::First => window.go_to_start(),
            Motion::Last => window.follow(),
            _ => window.scroll(by, view::log_text_width(area), area.height.into()),
        },
        (Some(Layer::Horizon { scroll, .. } | Layer::Help { scroll, .. } | Layer::Nectar { scroll }), _) => {
            *scroll = scroll.saturating_add_signed(by).min(last)
        }
        (Some(Layer::Document(document)), _) => {
            let page = document.shown(area.width.into(), area.height.into()) as isize;
            let by = if let Motion::Pages(pages) = motion { pages * page } else { by };
            document.scroll = document.scroll.saturating_add_signed(by).min(last);
        }
        (Some(Layer::Review(review)), _) => review.scroll = review.scroll.saturating_add_signed(by).min(last),
        (Some(_), _) => {}
        (None, _) => return pick(state, by),
    }
    None
}

fn pick(state: &mut State, by: isize) -> Option<Effect> {
    let live = &state.live;
    match state.tab {
        Pane::Employees | Pane::Gateways => {
            state.picked.cell = Some(moved(&live.cells, state.cell(), by)?.name.clone())
        }
        Pane::Cycles => {
            state.picked.cycle = Some(moved(&live.cycles, state.cycle(), by)?.id);
            let before = older_than(
                state,
                state.live.cycles.iter().map(|cycle| cycle.id).collect(),
                state.picked.cycle,
            )?;
            return Some(Effect::Call(vec![Request::CycleList { before }], Purpose::OlderCycles));
        }
        Pane::Missions => {
            state.picked.mission = Some(moved(&live.missions, state.mission_row(), by)?.id);
            let before = older_than(
                state,
                state.live.missions.iter().map(|mission| mission.id).collect(),
                state.picked.mission,
            )?;
            return Some(Effect::Call(vec![Request::MissionList { before }], Purpose::OlderMissions));
        }
        Pane::Alerts => {
            state.picked.alert = Some(moved(&live.alerts, state.alert(), by)?.id);
            let before = older_than(
                state,
                state.live.alerts.iter().map(|alert| alert.id).collect(),
                state.picked.alert,
            )?;
            return Some(Effect::Call(vec![Request::AlertList { before }], Purpose::OlderAlerts));
        }
        Pane::Egress => {
            state.picked.host_request = Some(moved(&live.host_requests, state.host_request(), by)?.id)
        }
        Pane::Swarmlets => {
            state.picked.swarmlet = Some(moved(&live.swarmlets, state.swarmlet(), by)?.name.clone())
        }
        Pane::Workflows => {
            state.picked.release = Some(moved(&live.workflows.releases, state.release(), by)?.id)
        }
        _ => state.picked.bee = Some(moved(&live.bees, state.bee(), by)?.name.clone()),
    }
    None
}

fn moved<'a, T>(rows: &'a [T], current: Option<&T>, by: isize) -> Option<&'a T> {
    let at = rows.element_offset(current?)?;
    rows.get(at.saturating_add_signed(by).min(rows.len() - 1))
}

/// Where the next page of history starts, once the pick has reached the end of what is here.
/// Ids have no gaps, so a gap marks the rows that are only here because they are still open.
fn older_than(state: &mut State, ids: Vec<i64>, picked: Option<i64>) -> Option<Option<i64>> {
    let edge =
        ids.windows(2).find(|pair| pair[0] - 1 != pair[1]).map(|pair| pair[0]).or(ids.last().copied())?;
    let wanted =
        ids.len() >= PAGE && edge > 1 && picked? <= edge && !state.paged.contains(&(state.tab, edge));
    state.paged.extend(wanted.then_some((state.tab, edge)));
    wanted.then_some(Some(edge))
}
