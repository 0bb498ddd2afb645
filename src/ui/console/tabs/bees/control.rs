//! The commands that pause, reset or remove a bee.
//! Only pausing or resuming one bee acts without asking first.

use crate::base::language::{t, tr};
use crate::protocol::{Bee, BeePause, BeeRemove, BeeResume, BeeState, Right, TeinteReset};
use crate::ui::console::command::{Action, Command, Confirmation, Naming, Scene};
use crate::ui::console::commands::missions;
use crate::ui::console::job::Job;
use crate::ui::kit::Key;

pub const PAUSE: Command = Command::new("pause", &[Key::Char(' ')], Right::Intervene, Action::Start(pause))
    .rank(410)
    .hint("pause/resume", "pause/reprise")
    .help(
        "Pause the bee; or end its pause, rest or sleep",
        "Mettre l'abeille en pause ; ou finir sa pause, son repos, son sommeil",
    )
    .named(name_pause);

pub const PAUSE_ALL: Command =
    Command::new("pause-all", &[Key::Char('P')], Right::Intervene, Action::Confirm(pause_all))
        .rank(420)
        .help("Pause or resume every bee", "Mettre en pause ou relancer toutes les abeilles")
        .when(missions::has_a_bee)
        .named(name_pause_all)
        .in_every_palette();

pub const RESET: Command =
    Command::new("reset-bee", &[Key::Char('R')], Right::Operate, Action::Confirm(reset))
        .rank(440)
        .hint("reset", "purger")
        .help(
            "Clear the bee's Teinte, with all that bears it",
            "Effacer la Teinte de l'abeille, avec tout ce qui la porte",
        );

pub const REMOVE: Command =
    Command::new("remove-bee", &[Key::Char('D')], Right::Operate, Action::Confirm(remove))
        .rank(450)
        .hint("remove", "supprimer")
        .help("Remove the bee", "Supprimer l'abeille");

fn is_held(bee: &Bee) -> bool {
    bee.paused_by.is_some() || bee.rest.is_some()
}

fn all_paused(scene: &Scene) -> bool {
    scene.cx.live.bees.iter().all(|bee| bee.state == BeeState::Paused)
}

fn pause(scene: &Scene) -> Option<Job> {
    let name = &scene.bee?.name;
    Some(match is_held(scene.bee?) {
        true => Job::call(BeeResume { name: Some(name.clone()) })
            .saying(t!("{name} may fly again.", "{name} peut voler à nouveau.")),
        false => Job::call(BeePause { name: Some(name.clone()) }).saying(t!(
            "{name} is paused: it starts no new cycle.",
            "{name} est en pause : elle ne commence aucun cycle."
        )),
    })
}

fn name_pause(scene: &Scene) -> Option<Naming> {
    Some(match is_held(scene.bee?) {
        true => ("resume", tr("Let the bee fly again", "Laisser l'abeille voler à nouveau")),
        false => {
            ("pause", tr("Let the bee start no new cycle", "Ne laisser l'abeille commencer aucun cycle"))
        }
    })
}

fn pause_all(scene: &Scene) -> Option<Confirmation> {
    Some(match all_paused(scene) {
        true => (
            t!("Resume every bee?", "Relancer toutes les abeilles ?"),
            Job::call(BeeResume { name: None }).saying(t!("The pause is lifted.", "La pause est levée.")),
        ),
        false => (
            t!(
                "Pause every bee? Cycles in flight finish.",
                "Mettre toutes les abeilles en pause ? Les cycles en vol se terminent."
            ),
            Job::call(BeePause { name: None })
                .saying(t!("Every bee is paused.", "Toutes les abeilles sont en pause.")),
        ),
    })
}

fn name_pause_all(scene: &Scene) -> Option<Naming> {
    Some(match all_paused(scene) {
        true => ("resume-all", tr("Let every bee fly again", "Laisser toutes les abeilles voler à nouveau")),
        false => {
            ("pause-all", tr("Let no bee start a new cycle", "Ne laisser aucune abeille commencer un cycle"))
        }
    })
}

fn reset(scene: &Scene) -> Option<Confirmation> {
    let bee = &scene.bee.filter(|bee| bee.teinte.is_public())?.name;
    let question = t!(
        "Reset {bee}? Its HOME and workspace move to removed/ in the ruche, and what is tinted leaves its Horizon.",
        "Purger {bee} ? Son HOME et son dossier vont dans removed/, dans la ruche, et ce qui est teinté quitte son Horizon."
    );
    Some((
        question,
        Job::call(TeinteReset { bee: bee.clone() }).saying(t!("{bee} is clean.", "{bee} est purgée.")),
    ))
}

fn remove(scene: &Scene) -> Option<Confirmation> {
    let name = &scene.bee?.name;
    let question = t!(
        "Remove {name}? Its open missions stop, and its folders move to removed/ in the ruche.",
        "Supprimer {name} ? Ses missions ouvertes s'arrêtent, et ses dossiers vont dans removed/, dans la ruche."
    );
    let job =
        Job::call(BeeRemove { name: name.clone() }).saying(t!("{name} is removed.", "{name} est supprimée."));
    Some((question, job))
}
