//! The commands that write, stop or retry a mission, and bring back its branch.
//! None of them approves one.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::base::language::{t, tr};
use crate::client::mission_transfer::Proposal;
use crate::protocol::{Branch, Mission, MissionRevise, MissionStop, NewMission, Right};
use crate::ui::console::command::{Action, Command, Confirmation, Scene};
use crate::ui::console::form::{Field, Form, given};
use crate::ui::console::job::{Job, Next};
use crate::ui::console::pages::diff::Diff;
use crate::ui::console::pages::review::{self, Review};
use crate::ui::console::task::Task;
use crate::ui::kit::Key;

pub const NEW: Command = Command::new("mission", &[Key::Char('n')], Right::Operate, Action::Form(new))
    .rank(310)
    .hint("mission", "mission")
    .help("Write a mission", "Écrire une mission")
    .when(has_a_bee)
    .otherwise(add_a_bee_first)
    .in_every_palette();

pub const STOP: Command =
    Command::new("stop-mission", &[Key::Char('x')], Right::Operate, Action::Confirm(stop))
        .rank(350)
        .hint("stop", "arrêter")
        .help("Withdraw the mission, and stop its cycle", "Retirer la mission, et arrêter son cycle");

pub const RETRY: Command = Command::new("retry", &[Key::Char('R')], Right::Operate, Action::Start(retry))
    .rank(360)
    .hint("retry", "relancer")
    .help("Propose a mission that has ended again", "Proposer à nouveau une mission terminée");

pub const SHOW_DIFF: Command =
    Command::new("changes", &[Key::Char('c')], Right::Watch, Action::Start(show_diff))
        .rank(70)
        .hint("changes", "diff")
        .help("Read the diff of the mission's branch", "Lire le diff de la branche de la mission");

pub const TAKE: Command = Command::new("take", &[Key::Char('t')], Right::Operate, Action::Start(take))
    .rank(80)
    .hint("take the branch", "prendre la branche")
    .help(
        "Put the branch in your repository, without merging it",
        "Mettre la branche dans votre dépôt, sans la fusionner",
    );

pub fn has_a_bee(scene: &Scene) -> bool {
    !scene.cx.live.bees.is_empty()
}

pub fn add_a_bee_first(scene: &Scene) -> Option<String> {
    let key = scene.cx.keys.of("add-bee");
    Some(t!("First add a bee: {key} on the overview.", "Ajoutez d'abord une abeille : {key} à l'accueil."))
}

/// A choice among the bees and `also`, which starts on the bee in focus.
pub fn bee_choice(scene: &Scene, also: Option<&str>) -> Field {
    let names = scene.cx.live.bees.iter().map(|bee| bee.name.to_string()).chain(also.map(str::to_owned));
    Field::choice(tr("For", "Pour"), names.collect(), scene.bee.map(|bee| &*bee.name))
}

fn new(scene: &Scene) -> Option<Form> {
    let text = Field::text(
        &scene.cx.theme,
        "Mission",
        tr(
            "What should the bee do? Markdown; the first line is the title.",
            "Que doit faire l'abeille ? En Markdown ; la première ligne est le titre.",
        ),
    );
    let line = |label, hint| Field::line(&scene.cx.theme, label, hint);
    let fields = [
        bee_choice(scene, None),
        text,
        line("Cycles", "1"),
        line(
            tr("Schedule", "Horaire"),
            tr(
                "none; or a cron line, such as 0 6 * * MON-FRI",
                "aucun ; ou une ligne cron, comme 0 6 * * MON-FRI",
            ),
        ),
        line(
            tr("Files", "Fichiers"),
            tr("none; or paths on this host", "aucun ; ou des chemins sur cet hôte"),
        ),
        line(
            tr("Repository", "Dépôt"),
            tr(
                "none; or the path of a Git repository, for the bee to clone",
                "aucun ; ou le chemin d'un dépôt Git, que l'abeille clone",
            ),
        ),
    ];
    Some(Form::new(tr("New mission", "Nouvelle mission"), fields, propose).keeping_draft())
}

fn propose([bee, text, cycles, schedule, files, repo]: &[String; 6]) -> Result<Job> {
    let cycles = given(cycles).map(|cycles| cycles.parse()).transpose().ok();
    let cycles = cycles.context(tr("Cycles takes a whole number", "Cycles attend un nombre entier"))?;
    let mission =
        NewMission { cycles, schedule: given(schedule), ..NewMission::new(bee.parse()?, text.clone()) };
    let files = shlex::split(files)
        .context(tr("a quote in Files is not closed", "un guillemet de Fichiers n'est pas fermé"))?;
    let files = files.iter().map(|file| path(file)).collect();
    let proposal = Proposal { mission, files, repo: given(repo).map(|repo| path(&repo)) };
    Ok(Job::task(Task::Propose(proposal)).then(|cx, Mission { id, .. }| {
        cx.say(t!(
            "Mission {id} is sealed, and waits for approval.",
            "La mission {id} est scellée, et attend son approbation."
        ));
        Next::Open(Review::open(id))
    }))
}

/// No shell stands between a field and the file, so `~` is read here.
fn path(typed: &str) -> PathBuf {
    typed.strip_prefix("~/").zip(std::env::home_dir()).map_or(typed.into(), |(rest, home)| home.join(rest))
}

fn stop(scene: &Scene) -> Option<Confirmation> {
    let Mission { id, title, .. } = scene.focus.mission.filter(|mission| !mission.state.has_ended())?;
    let job = Job::call(MissionStop { id: *id })
        .saying(t!("Mission {id} is stopped.", "La mission {id} est arrêtée."));
    Some((t!("Stop mission {id}, “{title}”?", "Arrêter la mission {id}, « {title} » ?"), job))
}

fn retry(scene: &Scene) -> Option<Job> {
    let id = scene.focus.mission.filter(|mission| mission.state.has_ended())?.id;
    let job = Job::call(MissionRevise { id, text: None, cycles: None, schedule: None });
    Some(job.saying(t!(
        "Mission {id} waits for a new approval.",
        "La mission {id} attend une nouvelle approbation."
    )))
}

fn show_diff(scene: &Scene) -> Option<Job> {
    let id = scene.focus.mission_id?;
    review::detail(scene.cx, id)?.branch.as_ref()?;
    Some(
        Job::task(Task::Diff(id)).then(move |_, (branch, diff): (Branch, String)| {
            Next::Open(Box::new(Diff::new(id, branch, &diff)))
        }),
    )
}

fn take(scene: &Scene) -> Option<Job> {
    let Diff { mission, branch, .. } = scene.pane_as()?;
    Some(Job::task(Task::Take { mission: *mission, tip: branch.tip.clone() }).then(|cx, report: String| {
        cx.say(report);
        Next::Stay
    }))
}
