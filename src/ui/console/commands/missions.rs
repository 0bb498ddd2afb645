//! The commands that write, stop or retry a mission, and bring back its branch.
//! None of them approves one.

use anyhow::{Context, Result, ensure};

use crate::base::language::{Words, t, tr};
use crate::client::mission_transfer::Proposal;
use crate::protocol::{Branch, Mission, MissionRevise, MissionStop, NewMission, Right, Stage};
use crate::ui::console::command::{Action, Command, Confirmation, Scene};
use crate::ui::console::form::{self, Field, Form, given};
use crate::ui::console::job::{Job, Next};
use crate::ui::console::pages::diff::Diff;
use crate::ui::console::pages::review::{self, Review};
use crate::ui::console::paths;
use crate::ui::console::task::Task;
use crate::ui::kit::Key;

const NO_PROJECT: Words = Words("(none)", "(aucun)");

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
        .help(
            "Withdraw the mission, and stop its cycle, check or merge",
            "Retirer la mission, et arrêter son cycle, sa vérification ou sa fusion",
        );

pub const RETRY: Command = Command::new("retry", &[Key::Char('R')], Right::Operate, Action::Start(retry))
    .rank(360)
    .hint("retry", "relancer")
    .help("Propose a mission that has ended again", "Proposer à nouveau une mission terminée");

pub const SHOW_DIFF: Command =
    Command::new("changes", &[Key::Char('c')], Right::Watch, Action::Start(show_diff))
        .rank(70)
        .hint("changes", "diff")
        .help("Read the diff of the mission's branch", "Lire le diff de la branche de la mission");

pub const TAKE: Command = Command::new("take", &[Key::Char('t')], Right::Operate, Action::Pick(take))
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
    let bee = bee_choice(scene, None);
    let [cycles, schedule, files, repo] = [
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
    let (title, projects) = (tr("New mission", "Nouvelle mission"), &scene.cx.live.projects);
    if projects.is_empty() {
        let form = Form::new(title, [bee, text, cycles, schedule, files, repo], |[bee, text, rest @ ..]| {
            propose(NewMission::new(bee.parse()?, text.clone()), rest)
        });
        return Some(form.keeping_draft());
    }
    let names = [NO_PROJECT.get()].into_iter().chain(projects.iter().map(|project| &*project.name));
    let in_focus =
        scene.focus.project.map(|project| &*project.name).or_else(|| scene.focus.mission?.project.as_deref());
    let project = Field::choice(tr("Project", "Projet"), names.map(str::to_owned).collect(), in_focus);
    let base = line(
        "Base",
        tr(
            "the project's tip; or a branch, a tag or a commit",
            "la tête du projet ; ou une branche, un tag, un commit",
        ),
    );
    let after = line(
        tr("After", "Après"),
        tr(
            "none; or the ids of missions whose work it starts from",
            "aucune ; ou les numéros des missions dont elle part",
        ),
    );
    let team = line(
        tr("Team", "Équipe"),
        tr(
            "none; or the bees among which it splits the work",
            "aucune ; ou les abeilles entre qui elle répartit le travail",
        ),
    );
    let fields = [bee, project, text, cycles, schedule, files, repo, base, after, team];
    Some(Form::new(title, fields, propose_on_project).keeping_draft())
}

fn propose_on_project([bee, project, text, rest @ .., base, after, team]: &[String; 10]) -> Result<Job> {
    let project = (project != NO_PROJECT.get()).then(|| project.parse()).transpose()?;
    let [.., repo] = rest;
    match project {
        Some(_) => ensure!(
            repo.is_empty(),
            tr("give a Project or a Repository, not both", "donnez un Projet ou un Dépôt, pas les deux")
        ),
        None => ensure!(
            base.is_empty() && after.is_empty() && team.is_empty(),
            tr("Base, After and Team need a Project", "Base, Après et Équipe demandent un Projet")
        ),
    }
    let after = form::words(after).map(|id| id.trim_start_matches('#').parse().ok()).collect::<Option<_>>();
    let after =
        after.context(tr("After takes the ids of missions", "Après attend des numéros de missions"))?;
    let team = form::words(team).map(str::parse).collect::<Result<_>>()?;
    propose(
        NewMission { project, base: given(base), after, team, ..NewMission::new(bee.parse()?, text.clone()) },
        rest,
    )
}

fn propose(mission: NewMission, [cycles, schedule, files, repo]: &[String; 4]) -> Result<Job> {
    let cycles =
        form::number(cycles).context(tr("Cycles takes a whole number", "Cycles attend un nombre entier"))?;
    let mission = NewMission { cycles, schedule: given(schedule), ..mission };
    let files = shlex::split(files)
        .context(tr("a quote in Files is not closed", "un guillemet de Fichiers n'est pas fermé"))?;
    let files = files.iter().map(|file| paths::typed(file)).collect();
    let proposal = Proposal { mission, files, repo: given(repo).map(|repo| paths::typed(&repo)) };
    Ok(Job::task(Task::Propose(Box::new(proposal))).then(|cx, Mission { id, .. }| {
        cx.say(t!(
            "Mission {id} is sealed, and waits for approval.",
            "La mission {id} est scellée, et attend son approbation."
        ));
        Next::Open(Review::open(id))
    }))
}

fn stop(scene: &Scene) -> Option<Confirmation> {
    let mission @ Mission { id, title, state, stage, .. } = scene.focus.mission?;
    let job = Job::call(MissionStop { id: *id });
    if let Some(Stage::Merging | Stage::OpeningPullRequest) = stage.filter(|_| mission.step.is_none()) {
        let question = t!(
            "Stop merging or pushing mission {id}, “{title}”? Its work is kept.",
            "Arrêter la fusion ou l'envoi de la mission {id}, « {title} » ? Son travail est gardé."
        );
        return Some((question, job));
    }
    let job = job.saying(t!("Mission {id} is stopped.", "La mission {id} est arrêtée."));
    let mut question = t!("Stop mission {id}, “{title}”?", "Arrêter la mission {id}, « {title} » ?");
    question.extend(mission.is_goal().then(|| tr(" Its steps stop too.", " Ses étapes s'arrêtent aussi.")));
    (!state.has_ended()).then_some((question, job))
}

fn retry(scene: &Scene) -> Option<Job> {
    let id = scene.focus.mission.filter(|mission| mission.state.has_ended() && mission.step.is_none())?.id;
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

/// A project that is not on this host leaves no repository to put the branch in, so she is asked for one.
fn take(scene: &Scene) -> Action {
    let detail = scene.focus.mission_id.and_then(|id| review::detail(scene.cx, id));
    match detail.and_then(|detail| detail.address.as_ref()) {
        Some(address) if !address.starts_with('/') => Action::Form(take_into),
        _ => Action::Start(|scene| {
            let Diff { mission, branch, .. } = scene.pane_as()?;
            Some(taking(Task::Take { mission: *mission, tip: branch.tip.clone(), into: None }))
        }),
    }
}

fn take_into(scene: &Scene) -> Option<Form> {
    let Diff { mission, branch, .. } = scene.pane_as()?;
    let (mission, tip) = (*mission, branch.tip.clone());
    let hint = tr("the path of your own clone of the project", "le chemin de votre propre clone du projet");
    let field = Field::line(&scene.cx.theme, tr("Into", "Dans"), hint);
    Some(Form::new(t!("Take {}", "Prendre {}", branch.name), [field], move |[into]| {
        ensure!(!into.is_empty(), t!("give {hint}", "donnez {hint}"));
        Ok(taking(Task::Take { mission, tip: tip.clone(), into: Some(paths::typed(into)) }))
    }))
}

fn taking(task: Task) -> Job {
    Job::task(task).then(|cx, report: String| {
        cx.say(report);
        Next::Stay
    })
}
