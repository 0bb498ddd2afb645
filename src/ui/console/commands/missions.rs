//! The commands that write, stop or retry a mission, and bring back its branch.
//! None of them approves one.

use anyhow::{Context, Result, ensure};

use super::diffs;
use super::fields;
use super::results::{self, taking};
use crate::base::language::{Words, t, tr};
use crate::client::mission_transfer::Proposal;
use crate::protocol::{DiffScope, Mission, MissionRevise, MissionStop, NewMission, Right, Stage};
use crate::ui::console::command::{Action, Command, Confirmation, Scene};
use crate::ui::console::form::{self, Field, Form, given};
use crate::ui::console::job::{Job, Next};
use crate::ui::console::pages::diff::{self, Diff};
use crate::ui::console::pages::review::Review;
use crate::ui::console::paths;
use crate::ui::console::picker::{Fill, Source};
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
        .help(
            "Review the mission's work, or what it has done so far",
            "Relire le travail de la mission, ou ce qu'elle a déjà fait",
        );

pub const TAKE: Command = Command::new("take", &[Key::Char('t')], Right::Operate, Action::Pick(take))
    .rank(80)
    .hint("take", "prendre")
    .help(
        "Put the branch in your repository, without merging it, or plain files in ~/opencomb-results",
        "Mettre la branche dans votre dépôt, sans la fusionner, ou de simples fichiers dans ~/opencomb-results",
    )
    .when(|scene| scene.pane_as::<Diff>().is_some_and(|diff| diff.work().scope != DiffScope::SoFar));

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
    let choice = Field::choice(tr("For", "Pour"), names.collect(), scene.bee.map(|bee| &*bee.name));
    match also {
        None if scene.cx.live.bees.len() > 1 => choice.picking(fields::bees(scene.cx), Fill::Replace),
        _ => choice,
    }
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
        )
        .flags(&["file"])
        .picking(Source::Files, Fill::Add),
        line(
            tr("Repository", "Dépôt"),
            tr(
                "none; or the path of a Git repository, for the bee to clone",
                "aucun ; ou le chemin d'un dépôt Git, que l'abeille clone",
            ),
        )
        .flags(&["repo"])
        .picking(Source::Files, Fill::Replace),
    ];
    let public =
        Field::switch("Public", tr("its text comes from outside", "son texte vient de l'extérieur"), false);
    let (title, projects) = (tr("New mission", "Nouvelle mission"), &scene.cx.live.projects);
    if projects.is_empty() {
        let form =
            Form::new(title, [bee, text, cycles, schedule, files, repo, public], |[bee, text, rest @ ..]| {
                propose(NewMission::new(bee.parse()?, text.clone()), rest.each_ref())
            });
        return Some(form.showing(6).keeping_draft());
    }
    let names = [NO_PROJECT.get()].into_iter().chain(projects.iter().map(|project| &*project.name));
    let in_focus =
        scene.focus.project.map(|project| &*project.name).or_else(|| scene.focus.mission?.project.as_deref());
    let project = Field::choice(tr("Project", "Projet"), names.map(str::to_owned).collect(), in_focus);
    let addresses =
        projects.iter().map(|project| (project.name.to_string(), project.settings.address.clone()));
    let listed = addresses.chain([(NO_PROJECT.get().to_owned(), String::new())]).collect();
    let project = project.picking(Source::Names(listed), Fill::Replace);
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
    )
    .picking(fields::missions(scene.cx, |mission| mission.project.is_some()), Fill::Add);
    let team = line(
        tr("Team", "Équipe"),
        tr(
            "none; or the bees among which it splits the work",
            "aucune ; ou les abeilles entre qui elle répartit le travail",
        ),
    )
    .picking(fields::bees(scene.cx), Fill::Add);
    let fields = [bee, project, text, cycles, schedule, files, repo, base, after, team, public];
    Some(Form::new(title, fields, propose_on_project).showing(10).keeping_draft())
}

fn propose_on_project(
    [bee, project, text, cycles, schedule, files, repo, base, after, team, public]: &[String; 11],
) -> Result<Job> {
    let project = (project != NO_PROJECT.get()).then(|| project.parse()).transpose()?;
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
        [cycles, schedule, files, repo, public],
    )
}

fn propose(mission: NewMission, [cycles, schedule, files, repo, public]: [&String; 5]) -> Result<Job> {
    let cycles =
        form::number(cycles).context(tr("Cycles takes a whole number", "Cycles attend un nombre entier"))?;
    let mission = NewMission { cycles, schedule: given(schedule), public: form::is_yes(public), ..mission };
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
    match diffs::has_handed_in(scene.cx, id) {
        true => Some(diffs::open(id, DiffScope::Whole)),
        false => diff::is_flying(scene.cx, id).then(|| diffs::open(id, DiffScope::SoFar)),
    }
}

/// A project that is not on this host leaves no repository to put the branch in, so she is asked for one.
fn take(scene: &Scene) -> Action {
    let detail = scene.detail();
    match detail.and_then(|detail| detail.address.as_ref()) {
        _ if detail.is_some_and(|detail| !detail.mission.cargo.has_clone()) => {
            Action::Confirm(|scene| results::take(scene).ok())
        }
        Some(address) if !address.starts_with('/') => Action::Form(take_into),
        _ if scene.cx.hosts.remote().is_some() => Action::Form(take_into),
        _ => Action::Start(|scene| {
            let work = scene.pane_as::<Diff>()?.work();
            Some(taking(Task::Take { mission: work.mission, tip: work.tip()?.to_owned(), into: None }))
        }),
    }
}

fn take_into(scene: &Scene) -> Option<Form> {
    let work = scene.pane_as::<Diff>()?.work();
    let (mission, branch) = (work.mission, work.branch.as_ref()?);
    let tip = branch.tip.clone();
    let hint = tr("the path of your own clone of the project", "le chemin de votre propre clone du projet");
    let field = Field::line(&scene.cx.theme, tr("Into", "Dans"), hint).picking(Source::Files, Fill::Replace);
    Some(Form::new(t!("Take {}", "Prendre {}", branch.name), [field], move |[into]| {
        ensure!(!into.is_empty(), t!("give {hint}", "donnez {hint}"));
        Ok(taking(Task::Take { mission, tip: tip.clone(), into: Some(paths::typed(into)) }))
    }))
}
