//! What each action of the key table does.

mod confirm;
mod palette;
mod reading;
mod travel;
mod trust;
mod workflows;

pub use self::travel::point;

use self::confirm::{cell_command, needs_confirming};
use self::travel::travel;
use super::document::{Document, Subject};
use super::event::{Effect, Errand, Exit, Purpose};
use super::form::Form;
use super::forms;
use super::inbox::Kind;
use super::keys::{Action, Motion};
use super::layer::{Layer, Page};
use super::pane::{Pane, TABS};
use super::prompt::{Asks, Prompt};
use super::state::{Hosting, Search, State, Zoom};
use crate::base::language::{t, tr};
use crate::model::alert_subject::AlertSubject;
use crate::model::ids::{MissionId, QuestionId};
use crate::protocol::{
    AlertState, Bee, BeePause, BeeResume, BeeState, CycleState, JournalList, LogId, MissionRevise,
    MissionState, Phare, Request, SwarmletState,
};

/// Whether an action has something to act on. The footer shows only those that do.
pub fn applies(state: &State, action: Action) -> bool {
    let mission = state.mission_row().map(|mission| mission.state);
    match action {
        Action::Approve | Action::Reject => {
            state.mission.get().is_some_and(|detail| detail.mission.state == MissionState::Proposed)
        }
        Action::Retry => mission.is_some_and(MissionState::has_ended),
        Action::StopMission => mission.is_some_and(|state| !state.has_ended()),
        Action::StopCycle => state.cycle().is_some_and(|cycle| cycle.state == CycleState::Running),
        Action::ReviewNext => state.oldest_proposal().is_some(),
        Action::Describe => state.picked_id().is_some(),
        Action::NextMatch(_) => !state.search.words.is_empty(),
        Action::PauseLog => state.log.as_ref().is_some_and(|window| window.live),
        Action::NextQuestion => !state.live.questions.is_empty(),
        Action::ShowDiff => state.mission.get().is_some_and(|detail| detail.branch.is_some()),
        Action::Open => opened(state).is_some(),
        Action::Acknowledge => state.alert().is_some_and(|alert| alert.state == AlertState::Open),
        Action::RemovePhare => !phares(state).is_empty(),
        Action::NewMission | Action::NewPhare | Action::PauseAll => !state.live.bees.is_empty(),
        Action::ShowHorizon | Action::Pause | Action::EditBee | Action::RemoveBee => state.bee().is_some(),
        Action::VerifyCell | Action::ToggleCell | Action::Gateway(_) => state.cell().is_some(),
        Action::Release(action) => workflows::confirmation(state, action).is_some(),
        Action::Decide(_) | Action::Adopt | Action::ResetBee => trust::confirmation(state, action).is_some(),
        Action::AdoptItem => state
            .horizon
            .get()
            .is_some_and(|horizon| horizon.items().any(|(_, entry)| entry.teinte.is_public())),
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
                t!(
                    "First add a bee: {} on the overview.",
                    "Ajoutez d'abord une abeille : {} à l'accueil.",
                    state.keys.key(Action::NewBee)
                )
            }
            Action::NextQuestion if state.oldest_proposal().is_some() => {
                t!(
                    "No question waits. To approve a mission, first read it: {}.",
                    "Aucune question n'attend. Pour approuver une mission, lisez-la d'abord : {}.",
                    state.keys.key(Action::ReviewNext)
                )
            }
            Action::ReviewNext => {
                t!("No mission waits for approval.", "Aucune mission n'attend d'approbation.")
            }
            Action::NextMatch(_) => {
                t!("Search first: {}.", "Cherchez d'abord : {}.", state.keys.key(Action::Search))
            }
            _ => t!("That key has nothing to act on here.", "Cette touche n'a rien sur quoi agir ici."),
        });
        return None;
    }
    let theme = state.theme;
    match action {
        Action::Move(motion) => return travel(state, motion),
        Action::Tab(tab) => state.go_to(tab),
        Action::NextTab(by) => {
            let at = TABS.iter().position(|tab| *tab == state.tab)? as isize;
            state.go_to(TABS[(at + by).rem_euclid(TABS.len() as isize) as usize]);
        }
        Action::Open => {
            travel::pin(state);
            state.open(opened(state)?)
        }
        Action::Describe => state.open(Layer::page(Page::Row(state.tab.list(), state.picked_id()?))),
        Action::ShowMergedLog => state.open(Layer::Log(LogId::Merged)),
        Action::Palette => palette::open(state),
        Action::Filter => {
            let prompt = Prompt::new(&theme, Asks::Filter, &state.lists.of(state.tab).filter);
            state.open(Layer::Prompt(prompt));
        }
        Action::Search => state.open(Layer::Prompt(Prompt::new(&theme, Asks::Search, ""))),
        Action::Accept => return accept(state),
        Action::Choose(by) => return choose(state, by),
        Action::Sort | Action::ReverseSort => travel::sort(state, action == Action::ReverseSort),
        Action::Zoom => {
            state.zoom = match state.zoom {
                Zoom::None => Zoom::List,
                Zoom::List => Zoom::Detail,
                Zoom::Detail => Zoom::None,
            }
        }
        Action::NextMatch(backwards) => return reading::next_match(state, backwards),
        Action::NextTrouble(backwards) => return reading::next_trouble(state, backwards),
        Action::PauseLog => reading::pause(state),
        Action::Toggle(toggle) => reading::toggle(state, toggle),
        Action::Shift(by) => reading::shift(state, by),
        Action::Copy => return reading::copy(state),
        Action::Save => return Some(Effect::Errand(Errand::Save(state.log_id()?), Purpose::Saved)),
        Action::Back => back(state),
        Action::Help if state.pane() == Pane::Help => back(state),
        Action::Help => state.open(Layer::page(Page::Help(state.pane()))),
        Action::Quit if state.hosting == Hosting::Hosted && state.connected => state.open(Layer::Quit),
        Action::Quit | Action::LeaveRunning => return Some(Effect::Exit(Exit::Leave)),
        Action::StopSupervisor => return Some(Effect::Exit(Exit::StopSupervisor)),
        Action::ShowHorizon => state.open(Layer::page(Page::Horizon(state.bee()?.name.clone()))),
        Action::ShowNectar => state.open(Layer::page(Page::Nectar)),
        Action::ShowJournal => {
            return Some(Effect::Call(vec![Request::from(JournalList { before: None })], Purpose::Journal));
        }
        Action::AdoptItem => open_form(state, forms::adopt(state.bee()?, state.horizon.get()?)),
        Action::RunSwarmlet => open_form(state, forms::run_swarmlet(&theme, state.swarmlet()?)),
        Action::SearchArchive => open_form(state, forms::search(&theme, state.bee()?)),
        Action::ShowDiff => {
            let id = state.mission.get()?.mission.id;
            return Some(Effect::Errand(Errand::Diff(id), Purpose::Diff(id)));
        }
        Action::NextQuestion => {
            state.open(Layer::Document(Document::question(state.live.questions.first()?)))
        }
        Action::Take | Action::Answer => match state.layers.last()? {
            Layer::Document(Document { subject: Subject::Diff { mission, branch }, .. }) => {
                return Some(Effect::Errand(
                    Errand::Take { mission: *mission, tip: branch.tip.clone() },
                    Purpose::Quote,
                ));
            }
            Layer::Document(Document { subject: Subject::Question(id), .. }) => {
                open_form(state, forms::answer(&theme, *id))
            }
            _ => {}
        },
        Action::ReviewNext => {
            let id = state.oldest_proposal()?.id;
            state.open(Layer::review(id));
        }

        Action::NewMission => open_form(state, forms::mission(state)),
        Action::NewPhare => open_form(state, forms::phare(state)),
        Action::RemovePhare => open_form(state, forms::remove_phare(&phares(state))),
        Action::NewBee => open_form(state, forms::new_bee(&theme, &state.live.bees)),
        Action::EditBee => open_form(state, forms::edit_bee(&theme, state.bee()?)),
        Action::SetKey => open_form(state, forms::set_key(&theme, state.bee())),
        Action::Reject => open_form(state, forms::reject(&theme, state.mission.get()?)),
        Action::Acknowledge => open_form(state, forms::acknowledge(&theme, state.alert()?)),
        Action::NewCell => open_form(state, forms::new_cell(&theme)),
        Action::NextField(by) => top_form(state)?.step(by),
        Action::Submit => return submit(state),
        Action::Yes => {
            return if let Layer::Confirm { effect, .. } = state.layers.pop()? { Some(effect) } else { None };
        }

        Action::Approve | Action::Adopt if !has_read(state) => {
            state.complain(tr("There is more to read first.", "Il reste du texte à lire d'abord."));
            return travel(state, Motion::Pages(1));
        }
        Action::Retry => {
            let id = state.mission_row()?.id;
            return Some(call(
                Request::from(MissionRevise { id, text: None, cycles: None, schedule: None }),
                t!(
                    "Mission {id} waits for a new approval.",
                    "La mission {id} attend une nouvelle approbation."
                ),
            ));
        }
        Action::Pause => {
            let (name, paused) = state.bee().map(|bee| (bee.name.clone(), is_held(bee)))?;
            return Some(match paused {
                true => call(
                    Request::from(BeeResume { name: Some(name.clone()) }),
                    t!("{name} may fly again.", "{name} peut voler à nouveau."),
                ),
                false => call(
                    Request::from(BeePause { name: Some(name.clone()) }),
                    t!(
                        "{name} is paused: it starts no new cycle.",
                        "{name} est en pause : elle ne commence aucun cycle."
                    ),
                ),
            });
        }
        Action::VerifyCell => return Some(cell_command("verify", &state.cell()?.name)),
        Action::Approve
        | Action::StopSwarmlet
        | Action::PauseAll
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
            state.open(Layer::Confirm { question, effect });
        }
    }
    None
}

fn call(request: Request, notice: String) -> Effect {
    Effect::Call(vec![request], Purpose::Say(notice))
}

fn all_paused(state: &State) -> bool {
    state.live.bees.iter().all(|bee| bee.state == BeeState::Paused)
}

fn is_held(bee: &Bee) -> bool {
    bee.paused_by.is_some() || bee.rest.is_some()
}

fn has_read(state: &State) -> bool {
    let digest = state.mission.get().map(|detail| &detail.digest);
    matches!(state.layers.last(), Some(Layer::Page { subject: Page::Review { read, .. }, .. }) if read.as_ref() == digest)
}

fn opened(state: &State) -> Option<Layer> {
    match state.pane() {
        Pane::Inbox => state.waiting().and_then(|item| match item.kind {
            Kind::Mission => Some(Layer::review(MissionId(item.id))),
            Kind::Alert(_) => Some(Layer::page(Page::Row(Pane::Alerts, item.id.to_string()))),
            Kind::Host => Some(Layer::page(Page::Row(Pane::Egress, item.id.to_string()))),
            Kind::Question => {
                let question =
                    state.live.questions.iter().find(|question| question.id == QuestionId(item.id));
                question.map(Document::question).map(Layer::Document)
            }
        }),
        Pane::Missions => Some(Layer::review(state.mission_id()?)),
        tab @ (Pane::Employees | Pane::Egress | Pane::Alerts | Pane::Workflows) => {
            Some(Layer::page(Page::Row(tab, state.picked_id()?)))
        }
        Pane::Review => Some(Layer::Log(LogId::Cycle(*state.mission.get()?.cycle_ids.last()?))),
        Pane::Alert => alert_subject(state),
        _ => state.log_id().map(Layer::Log),
    }
}

fn alert_subject(state: &State) -> Option<Layer> {
    Some(match &state.alert()?.subject {
        AlertSubject::Mission(id) => Layer::review(*id),
        AlertSubject::Bee(name) => Layer::Log(LogId::Cycle(state.bee_called(name)?.last_cycle.as_ref()?.id)),
        AlertSubject::Cell(name) => Layer::Log(LogId::Gateway(name.clone())),
        AlertSubject::Swarmlet(name) => {
            let swarmlet = state.live.swarmlets.iter().find(|swarmlet| swarmlet.name == *name)?;
            Layer::Log(LogId::Swarmlet(swarmlet.last_run.as_ref()?.id))
        }
        _ => return None,
    })
}

fn phares(state: &State) -> Vec<&Phare> {
    let bee = state.bee().map(|bee| &bee.name);
    state.live.phares.iter().filter(|phare| phare.bee.is_none() || phare.bee.as_ref() == bee).collect()
}

fn open_form(state: &mut State, mut form: Form) {
    if let Some(at) = state.drafts.iter().position(|draft| draft.title == form.title) {
        form.resume(state.drafts.remove(at));
    }
    state.open(Layer::Form(form));
}

fn top_form(state: &mut State) -> Option<&mut Form> {
    if let Layer::Form(form) = state.layers.last_mut()? { Some(form) } else { None }
}

fn submit(state: &mut State) -> Option<Effect> {
    let effect = top_form(state)?.submit()?;
    // No answer comes from sudo to close the form, and a run's comes only at its end.
    if matches!(effect, Effect::AsRoot(_) | Effect::Errand(Errand::Request(_), _)) {
        back(state);
    }
    Some(effect)
}

/// A filter applies as it is typed.
pub fn follow_typing(state: &mut State) {
    if let Some(Layer::Prompt(prompt @ Prompt { asks: Asks::Filter, .. })) = state.layers.last() {
        state.lists.change(state.tab).filter = prompt.text().trim().to_owned();
    }
}

fn accept(state: &mut State) -> Option<Effect> {
    let Layer::Prompt(prompt) = state.layers.pop()? else { return None };
    match prompt.asks {
        Asks::Filter => None,
        Asks::Search => reading::search(state, prompt.text()),
        Asks::Command(_) => palette::run(state, &prompt),
    }
}

fn choose(state: &mut State, by: isize) -> Option<Effect> {
    let Layer::Prompt(prompt) = state.layers.last_mut()? else { return None };
    if matches!(prompt.asks, Asks::Filter) {
        return travel::pick(state, by);
    }
    prompt.chosen =
        (prompt.chosen as isize + by).checked_rem_euclid(prompt.matches().len() as isize)? as usize;
    None
}

fn back(state: &mut State) {
    let list = state.lists.change(state.tab);
    match state.layers.pop() {
        Some(Layer::Form(form)) if form.keeps_draft => state.drafts.push(form),
        Some(Layer::Prompt(Prompt { asks: Asks::Filter, .. })) => list.filter.clear(),
        Some(layer) if layer.is_dialog() => {}
        Some(_) => {
            state.search = Search::default();
            state.log.iter_mut().filter(|_| state.layers.is_empty()).for_each(|window| window.follow());
        }
        None if state.zoom != Zoom::None => state.zoom = Zoom::None,
        None if !list.filter.is_empty() => list.filter.clear(),
        None => list.picked = None,
    }
}
