//! The decisions that widen or narrow what is trusted: hosts, adoptions and resets.

use super::call;
use crate::base::language::{t, tr};
use crate::protocol::{
    Decision, EgressDecide, MissionAdopt, MissionState, Request, RequestState, TeinteReset,
};
use crate::ui::console::event::{Effect, Purpose};
use crate::ui::console::keys::Action;
use crate::ui::console::pane::Pane;
use crate::ui::console::state::State;

/// The question and the effect, if the action has something to act on.
pub fn confirmation(state: &State, action: Action) -> Option<(String, Effect)> {
    Some(match action {
        Action::Decide(decision) => {
            let request = state
                .host_request()
                .filter(|request| decision != Decision::ThisCycle || request.state == RequestState::Live)?;
            let (bee, place) = (&request.bee, request.place());
            let (question, notice) = match decision {
                Decision::ThisCycle => (
                    t!(
                        "Let {bee} reach {place} until this cycle ends?",
                        "Laisser {bee} joindre {place} jusqu'à la fin de ce cycle ?"
                    ),
                    tr("allowed for this cycle", "permis pour ce cycle"),
                ),
                Decision::Always => (
                    t!("Let {bee} reach {place}, from now on?", "Laisser {bee} joindre {place}, désormais ?"),
                    tr("allowed", "permis"),
                ),
                Decision::Deny => (
                    t!("Deny {place} to {bee}, from now on?", "Refuser {place} à {bee}, désormais ?"),
                    tr("denied", "refusé"),
                ),
            };
            (
                question,
                Effect::Call(
                    vec![Request::from(EgressDecide { id: request.id, decision })],
                    Purpose::Settle(
                        Pane::Request,
                        request.id.0,
                        t!("{} is {notice}.", "{} est {notice}.", request.target),
                    ),
                ),
            )
        }
        Action::Adopt => {
            let detail =
                state.mission.get().filter(|detail| detail.mission.state == MissionState::Proposed)?;
            let (id, teinte) =
                (detail.mission.id, Some(&detail.mission.teinte).filter(|teinte| teinte.is_public())?);
            let question = t!(
                "Adopt mission {id} as your own words? A confidential bee may then follow it, once it is approved.\n\nIt is {}.",
                "Adopter la mission {id} comme vos propres mots ? Une abeille confidentielle pourra la suivre, une fois approuvée.\n\nSa Teinte est {}.",
                teinte.trace()
            );
            (
                question,
                call(
                    Request::from(MissionAdopt { id, digest: detail.digest.clone() }),
                    t!(
                        "Mission {id} is adopted, and still needs approval.",
                        "La mission {id} est adoptée, et doit encore être approuvée."
                    ),
                ),
            )
        }
        Action::ResetBee => {
            let bee = state.bee().filter(|bee| bee.teinte.is_public())?.name.clone();
            let question = t!(
                "Reset {bee}? Its HOME and workspace move to removed/ in the ruche, and what is tinted leaves its Horizon.",
                "Purger {bee} ? Son HOME et son dossier vont dans removed/, dans la ruche, et ce qui est teinté quitte son Horizon."
            );
            (
                question,
                call(
                    Request::from(TeinteReset { bee: bee.clone() }),
                    t!("{bee} is clean.", "{bee} est purgée."),
                ),
            )
        }
        _ => return None,
    })
}
