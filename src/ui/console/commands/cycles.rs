//! The command that stops a cycle.
//! It never stops one without naming it first.

use crate::base::language::t;
use crate::protocol::{Cycle, CycleState, CycleStop, Right};
use crate::ui::console::command::{Action, Command, Confirmation, Scene};
use crate::ui::console::job::Job;
use crate::ui::kit::Key;

pub const STOP: Command =
    Command::new("stop-cycle", &[Key::Char('x')], Right::Intervene, Action::Confirm(stop))
        .rank(340)
        .hint("stop", "arrêter")
        .help("Stop the cycle, and its mission", "Arrêter le cycle, et sa mission");

fn stop(scene: &Scene) -> Option<Confirmation> {
    let Cycle { id, bee, mission, .. } =
        scene.focus.cycle.filter(|cycle| cycle.state == CycleState::Running)?;
    let question = t!(
        "Stop cycle {id} of {bee}? Mission {mission} stops with it.",
        "Arrêter le cycle {id} de {bee} ? La mission {mission} s'arrête avec lui."
    );
    let job =
        Job::call(CycleStop { id: *id }).saying(t!("Cycle {id} is stopping.", "Le cycle {id} s'arrête."));
    Some((question, job))
}
