//! The actions that ask first. Each question holds the very effect that it asks about.

use super::{all_paused, call, trust, workflows};
use crate::base::language::t;
use crate::base::text;
use crate::protocol::{
    BeePause, BeeRemove, BeeResume, CycleStop, GatewayOrder, MissionApprove, MissionStop, Order, Request,
    SwarmletStop,
};
use crate::ui::console::event::{Effect, Purpose};
use crate::ui::console::keys::Action;
use crate::ui::console::pane::Pane;
use crate::ui::console::state::State;

pub fn cell_command(verb: &str, cell: &str) -> Effect {
    Effect::AsRoot(["cell", verb, cell].map(str::to_owned).into())
}

pub fn needs_confirming(state: &State, action: Action) -> Option<(String, Effect)> {
    Some(match action {
        Action::Approve => {
            let detail = state.mission.get()?;
            let (mission, digest, id) = (&detail.mission, detail.digest.clone(), detail.mission.id);
            let question = t!(
                "Approve mission {id}, “{}”?\n\n{} will run it: {}.\nDigest {}",
                "Approuver la mission {id}, « {} » ?\n\n{} l'exécutera : {}.\nEmpreinte {}",
                mission.title,
                mission.bee,
                mission.limits_in_words(),
                text::shorten(&digest, 17)
            );
            let settled = Purpose::Settle(
                Pane::Review,
                id.0,
                t!("Mission {id} is approved.", "La mission {id} est approuvée."),
            );
            (question, Effect::Call(vec![Request::from(MissionApprove { id, digest })], settled))
        }
        Action::StopSwarmlet => {
            let name = state.swarmlet()?.name.clone();
            (
                t!("Stop the runs of {name}?", "Arrêter les exécutions de {name} ?"),
                call(Request::from(SwarmletStop { name }), t!("It is stopping.", "Il s'arrête.")),
            )
        }
        Action::PauseAll if all_paused(state) => (
            t!("Resume every bee?", "Relancer toutes les abeilles ?"),
            call(Request::from(BeeResume { name: None }), t!("The pause is lifted.", "La pause est levée.")),
        ),
        Action::PauseAll => (
            t!(
                "Pause every bee? Cycles in flight finish.",
                "Mettre toutes les abeilles en pause ? Les cycles en vol se terminent."
            ),
            call(
                Request::from(BeePause { name: None }),
                t!("Every bee is paused.", "Toutes les abeilles sont en pause."),
            ),
        ),
        Action::RemoveBee => {
            let name = state.bee()?.name.clone();
            let question = t!(
                "Remove {name}? Its open missions stop, and its folders move to removed/ in the ruche.",
                "Supprimer {name} ? Ses missions ouvertes s'arrêtent, et ses dossiers vont dans removed/, dans la ruche."
            );
            (
                question,
                call(
                    Request::from(BeeRemove { name: name.clone() }),
                    t!("{name} is removed.", "{name} est supprimée."),
                ),
            )
        }
        Action::StopCycle => {
            let cycle = state.cycle()?;
            let question = t!(
                "Stop cycle {} of {}? Mission {} stops with it.",
                "Arrêter le cycle {} de {} ? La mission {} s'arrête avec lui.",
                cycle.id,
                cycle.bee,
                cycle.mission
            );
            (
                question,
                call(
                    Request::from(CycleStop { id: cycle.id }),
                    t!("Cycle {} is stopping.", "Le cycle {} s'arrête.", cycle.id),
                ),
            )
        }
        Action::StopMission => {
            let (id, title) = state.mission_row().map(|mission| (mission.id, &mission.title))?;
            (
                t!("Stop mission {id}, “{title}”?", "Arrêter la mission {id}, « {title} » ?"),
                call(
                    Request::from(MissionStop { id }),
                    t!("Mission {id} is stopped.", "La mission {id} est arrêtée."),
                ),
            )
        }
        Action::ToggleCell => match state.cell()? {
            cell if cell.enabled => (
                t!(
                    "Shut {} out? Their data is kept.",
                    "Fermer l'accès de {} ? Ses données sont gardées.",
                    cell.name
                ),
                cell_command("disable", &cell.name),
            ),
            cell => (
                t!("Let {} back in?", "Rouvrir l'accès de {} ?", cell.name),
                cell_command("enable", &cell.name),
            ),
        },
        Action::Release(action) => workflows::confirmation(state, action)?,
        Action::Gateway(order) => {
            let cell = state.cell()?.name.clone();
            let question = match order {
                Order::Start => t!("Start the Gateway of {cell}?", "Démarrer la Gateway de {cell} ?"),
                Order::Stop => t!(
                    "Stop the Gateway of {cell}? Its chats are cut off meanwhile.",
                    "Arrêter la Gateway de {cell} ? Ses conversations sont coupées entre-temps."
                ),
                Order::Restart => t!(
                    "Restart the Gateway of {cell}? Its chats are cut off meanwhile.",
                    "Redémarrer la Gateway de {cell} ? Ses conversations sont coupées entre-temps."
                ),
            };
            let notice =
                t!("The keeper of {cell} is told to {order}.", "Le gardien de {cell} a reçu l'ordre.");
            (question, call(Request::from(GatewayOrder { cell, order }), notice))
        }
        _ => return trust::confirmation(state, action),
    })
}
