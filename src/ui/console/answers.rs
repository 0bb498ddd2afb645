//! What the console does with each answer of the supervisor. A slow one never takes the keyboard from something else.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::document::Document;
use super::event::Purpose;
use super::layer::{Layer, Page};
use super::pane::Pane;
use super::state::State;
use crate::base::language::{t, tr};
use crate::model::journal;
use crate::protocol::{Branch, Found, Mission, Sought, join};

pub fn receive(state: &mut State, purpose: Purpose, outcome: Result<Value, String>) {
    let sent_form = state.layers.iter().position(|layer| matches!(layer, Layer::Form(form) if form.sending));
    match (purpose, outcome) {
        (Purpose::Horizon(bee), outcome)
            if state.horizon.asked.as_ref().is_some_and(|asked| asked.0.name == bee) =>
        {
            state.horizon.answer = Some(outcome.and_then(typed));
        }
        (Purpose::Mission(id), outcome)
            if state.mission.asked.as_ref().is_some_and(|asked| asked.0 == id) =>
        {
            show_mission(state, outcome)
        }
        (Purpose::Horizon(_) | Purpose::Mission(_), _) => {}
        (Purpose::Ledger, outcome) => state.ledger.answer = Some(outcome.and_then(typed)),
        (Purpose::Activity, outcome) => state.activity.answer = Some(outcome.and_then(typed)),
        (Purpose::Found(log, sought), outcome) => {
            let Some(window) = state.log.as_mut().filter(|window| window.log == log && window.searching)
            else {
                return;
            };
            window.searching = false;
            match (outcome.and_then(typed), sought) {
                (Ok((Some(offset), wrapped)), _) => {
                    window.go_to(offset);
                    wrapped_round(state, wrapped);
                }
                (Ok((None, _)), Sought::Text(words)) => not_found(state, &words),
                (Ok((None, _)), Sought::Trouble) => {
                    state.say(tr("This log holds no error.", "Ce log n'a aucune erreur."))
                }
                (Err(error), _) => state.complain(error),
            }
        }
        (Purpose::Submit(_) | Purpose::Propose | Purpose::Search | Purpose::Settle(..), Err(error))
            if sent_form.is_some() =>
        {
            if let Some(Layer::Form(form)) = sent_form.and_then(|at| state.layers.get_mut(at)) {
                (form.sending, form.error) = (false, Some(error));
            }
        }
        (_, Err(error)) => state.complain(error),
        (Purpose::Say(notice), Ok(_)) => state.say(notice),
        (Purpose::Submit(notice), Ok(_)) => {
            sent_form.map(|at| state.layers.remove(at));
            state.say(notice);
        }
        (Purpose::Settle(pane, id, notice), Ok(_)) => {
            sent_form.map(|at| state.layers.remove(at));
            let settled = state.layers.pop_if(|layer| layer.pane() == pane && layer.subject_id() == Some(id));
            if settled.is_some() && pane == Pane::Review {
                // So that the overview follows the cycle that starts.
                state.lists.change(Pane::Bees).picked = None;
            }
            state.say(notice);
        }
        (Purpose::Propose, Ok(value)) => {
            if let (Some(at), Ok(Mission { id, .. })) = (sent_form, typed(value)) {
                state.layers[at] = Layer::review(id);
                state.say(t!(
                    "Mission {id} is sealed, and waits for approval.",
                    "La mission {id} est scellée, et attend son approbation."
                ));
            }
        }
        (Purpose::Quiet, Ok(_)) => {}
        (Purpose::Journal, Ok(entries)) => {
            if let (true, Ok(entries)) = (state.layers.is_empty(), typed::<Vec<journal::Entry>>(entries)) {
                state.open(Layer::Document(Document::journal(&entries, &state.zone)));
            }
        }
        (Purpose::Quote, Ok(words)) => state.say(words.as_str().unwrap_or_default()),
        (Purpose::Saved, Ok(path)) => {
            let (path, host) = (path.as_str().unwrap_or_default(), &state.welcome.host);
            state.say(t!(
                "The log is saved as {path}, on {host}.",
                "Le log est enregistré dans {path}, sur {host}."
            ));
        }
        (Purpose::Search, Ok(found)) => {
            if let (Some(at), Ok(found)) = (sent_form, typed::<Vec<Found>>(found)) {
                state.layers[at] = Layer::Document(Document::search(&found));
            }
        }
        (Purpose::Diff(id), Ok(diff)) => {
            let still_there =
                matches!(state.pane(), Pane::Missions | Pane::Review) && state.mission_id() == Some(id);
            if let (true, Ok((branch, diff))) = (still_there, typed::<(Branch, String)>(diff)) {
                state.open(Layer::Document(Document::diff(id, branch, &diff)));
            }
        }
        (Purpose::Older(tab), Ok(rows)) => match tab {
            Pane::Missions => {
                join(&mut state.live.missions, typed(rows).unwrap_or_default(), |mission| mission.id)
            }
            Pane::Cycles => join(&mut state.live.cycles, typed(rows).unwrap_or_default(), |cycle| cycle.id),
            _ => join(&mut state.live.alerts, typed(rows).unwrap_or_default(), |alert| alert.id),
        },
    }
}

pub fn not_found(state: &mut State, words: &str) {
    state.complain(t!("“{words}” is nowhere here.", "« {words} » n'est nulle part ici."));
}

pub fn wrapped_round(state: &mut State, wrapped: bool) {
    if wrapped {
        state.say(tr("The search went round to the other end.", "La recherche a repris à l'autre bout."));
    }
}

fn show_mission(state: &mut State, outcome: Result<Value, String>) {
    let shown = state.mission.get().map(|detail| detail.digest.clone());
    state.mission.answer = Some(outcome.and_then(typed));
    let changed = shown.is_some_and(|shown| state.mission.get().is_some_and(|detail| detail.digest != shown));
    let page = state.layers.iter_mut().rfind(|layer| !layer.is_dialog());
    if let (true, Some(Layer::Page { subject: Page::Review { .. }, scroll })) = (changed, page) {
        *scroll = 0;
        state.complain(tr(
            "This mission has a new revision. Read it again.",
            "Cette mission a une nouvelle révision. Relisez-la.",
        ));
    }
}

fn typed<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    serde_json::from_value(value)
        .map_err(|error| format!("the supervisor's answer is not understood: {error}"))
}
