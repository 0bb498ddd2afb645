//! The commands that lend the terminal: to a bee's shell, to an editor, or back to the user's own shell.
//! Only the first is for an account that has no shell, since it stays behind the bee's walls.

use crate::base::language::t;
use crate::base::name::Name;
use crate::model::ids::MissionId;
use crate::protocol::Right;
use crate::ui::console::command::{Action, Command, Scene, Step};
use crate::ui::console::handover::Handover;
use crate::ui::console::job::{Job, Next};
use crate::ui::console::pages::review;
use crate::ui::kit::Key;

pub const SHELL: Command = Command::new("shell", &[Key::Char('!')], Right::Operate, Action::Start(shell))
    .rank(557)
    .hint("shell", "shell")
    .help(
        "Open a terminal in the bee's sandbox, on its working folder",
        "Ouvrir un terminal dans l'enclos de l'abeille, sur son dossier de travail",
    )
    .when(|scene| place(scene).is_some())
    .otherwise(|_| {
        Some(t!("First pick a bee or a mission.", "Choisissez d'abord une abeille ou une mission."))
    });

pub const EDITOR: Command =
    Command::new("editor", &[Key::Ctrl('e'), Key::Ctrl('g')], Right::Watch, Action::Step(Step::OpenInEditor))
        .rank(635)
        .hint("editor", "éditeur")
        .help(
            "Read a copy of the page, or of the whole log, in $EDITOR",
            "Lire une copie de la page, ou de tout le log, dans $EDITOR",
        )
        .when(|scene| scene.cx.has_shell && has_text(scene))
        .otherwise(no_editor);

pub const SUSPEND: Command =
    Command::new("suspend", &[Key::Ctrl('z')], Right::Watch, Action::Step(Step::Suspend))
        .rank(965)
        .help(
            "Go back to your shell, until `fg`; the bees work on",
            "Revenir à votre shell, jusqu'à `fg` ; les abeilles continuent",
        )
        .when(|scene| scene.cx.can_suspend)
        .otherwise(|_| {
            Some(t!(
                "No shell waits behind this console, so it cannot be suspended.",
                "Aucun shell n'attend derrière cette console : elle ne peut être suspendue."
            ))
        });

pub fn no_editor(scene: &Scene) -> Option<String> {
    (!scene.cx.has_shell).then(|| {
        t!("This account has no shell, and so no editor.", "Ce compte n'a pas de shell, donc pas d'éditeur.")
    })
}

fn has_text(scene: &Scene) -> bool {
    scene.is_on_page || scene.focus.log.is_some() || scene.pane.open(scene.cx).is_some()
}

fn place<'a>(Scene { cx, focus, .. }: &Scene<'a>) -> Option<(&'a Name, Option<MissionId>)> {
    // For its latest cycle, the supervisor falls back on the workspace once the clone is gone.
    let latest =
        focus.bee.and_then(|name| cx.bee_called(name)?.last_cycle.as_ref()).map(|cycle| cycle.mission);
    let mission = focus.mission.or_else(|| Some(&review::detail(cx, focus.mission_id?)?.mission));
    let of_mission = mission.map(|mission| (&mission.bee, Some(mission.id)));
    of_mission.or_else(|| {
        Some((focus.bee?, focus.cycle.map(|cycle| cycle.mission).filter(|id| Some(*id) != latest)))
    })
}

fn shell(scene: &Scene) -> Option<Job> {
    let (bee, mission) = place(scene).map(|(bee, mission)| (bee.clone(), mission))?;
    Some(Job::lend(Handover::Shell(bee.clone(), mission)).then(move |cx, code: i32| {
        cx.say(match code {
            0 => t!("The shell of {bee} has ended.", "Le shell de {bee} est terminé."),
            _ => t!(
                "The shell of {bee} has ended, with code {code}.",
                "Le shell de {bee} est terminé, avec le code {code}."
            ),
        });
        Next::Stay
    }))
}
