//! The decisions that widen or narrow what is trusted: hosts, adoptions and resets.

use super::call;
use crate::console::event::Effect;
use crate::console::keys::Action;
use crate::console::state::State;
use crate::protocol::{Decision, MissionState, Request, RequestState};

/// The question and the effect, if the action has something to act on.
pub fn confirmation(state: &State, action: Action) -> Option<(String, Effect)> {
    Some(match action {
        Action::Decide(decision) => {
            let request = state
                .host_request()
                .filter(|request| decision != Decision::ThisCycle || request.state == RequestState::Live)?;
            let (bee, place) = (&request.bee, request.place());
            let (question, notice) = match decision {
                Decision::ThisCycle => {
                    (format!("Let {bee} reach {place} until this cycle ends?"), "allowed for this cycle")
                }
                Decision::Always => (format!("Let {bee} reach {place}, from now on?"), "allowed"),
                Decision::Deny => (format!("Deny {place} to {bee}, from now on?"), "denied"),
            };
            (
                question,
                call(
                    Request::EgressDecide { id: request.id, decision },
                    format!("{} is {notice}.", request.target),
                ),
            )
        }
        Action::Adopt => {
            let detail =
                state.mission_detail().filter(|detail| detail.mission.state == MissionState::Proposed)?;
            let (id, teinte) =
                (detail.mission.id, Some(&detail.mission.teinte).filter(|teinte| teinte.is_public())?);
            let question = format!(
                "Adopt mission {id} as your own words? A confidential bee may then follow it, once it is approved.\n\nIt is {}.",
                teinte.trace()
            );
            (
                question,
                call(
                    Request::MissionAdopt { id, digest: detail.digest.clone() },
                    format!("Mission {id} is adopted, and still needs approval."),
                ),
            )
        }
        Action::ResetBee => {
            let bee = state.bee().filter(|bee| bee.teinte.is_public())?.name.clone();
            let question = format!(
                "Reset {bee}? Its HOME and workspace move to removed/ in the ruche, and what is tinted leaves its Horizon."
            );
            (question, call(Request::TeinteReset { bee: bee.clone() }, format!("{bee} is clean.")))
        }
        _ => return None,
    })
}
