//! The actions that ask first. Each question holds the very effect that it asks about.

use super::{call, trust, workflows};
use crate::console::event::Effect;
use crate::console::keys::Action;
use crate::console::state::State;
use crate::protocol::{BeeState, Order, Request};

pub fn cell_command(verb: &str, cell: &str) -> Effect {
    Effect::AsRoot(["cell", verb, cell].map(str::to_owned).into())
}

pub fn needs_confirming(state: &State, action: Action) -> Option<(String, Effect)> {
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
