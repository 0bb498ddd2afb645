//! The commands that decide on finished work: rework, check again, merge, pull request and discard.
//! A confirmation holds the commit that it names, so it never covers a later one. None makes the console wait.

use super::rework;
use crate::base::language::{t, tr, translate};
use crate::base::text;
use crate::protocol::{
    Branch, CheckState, Delivery, FileRole, LogId, Mission, MissionCheck, MissionDetail, MissionDiscard,
    MissionMerge, MissionPr, MissionState, Project, PullState, Request, Right, Stage,
};
use crate::ui::console::command::{Action, Command, Confirmation, Scene};
use crate::ui::console::job::{Job, Next};
use crate::ui::console::pages::diff::{self, Diff};
use crate::ui::console::pages::log::FullLog;
use crate::ui::console::pane::Page;
use crate::ui::console::task::Task;
use crate::ui::console::widgets::layout;
use crate::ui::kit::Key;

const MOST_NAMED: usize = 3;

/// The error tells the user why the key does nothing.
type Offer<T> = Result<T, String>;

pub const REWORK: Command = Command::new(
    "rework",
    &[Key::Char('r')],
    Right::Operate,
    Action::Form(|scene| Some(rework::form(scene, reworkable(scene).ok()?))),
)
.rank(72)
.hint("rework", "reprendre")
.help(
    "Send finished work back to its bee, with your own words",
    "Renvoyer un travail fini à son abeille, avec vos propres mots",
)
.when(|scene| reworkable(scene).is_ok())
.otherwise(|scene| reworkable(scene).err());

pub const MERGE: Command =
    Command::new("merge", &[Key::Char('M')], Right::Operate, Action::Confirm(|scene| merge(scene).ok()))
        .rank(73)
        .hint("merge", "fusionner")
        .help(
            "Merge the branch into the project's, through the merge queue",
            "Fusionner la branche dans celle du projet, par la file de fusion",
        )
        .otherwise(|scene| merge(scene).err());

pub const PULL_REQUEST: Command = Command::new(
    "pull-request",
    &[Key::Char('P')],
    Right::Operate,
    Action::Confirm(|scene| pull_request(scene).ok()),
)
.rank(74)
.hint("pull request", "pull request")
.help(
    "Push the branch, and open or update its pull request",
    "Pousser la branche, et ouvrir ou mettre à jour sa pull request",
)
.otherwise(|scene| pull_request(scene).err());

pub const DISCARD: Command =
    Command::new("discard", &[Key::Char('D')], Right::Operate, Action::Confirm(|scene| discard(scene).ok()))
        .rank(75)
        .hint("discard", "écarter")
        .help("Decide against finished work", "Écarter un travail fini")
        .otherwise(|scene| discard(scene).err());

pub const CHECK_LOG: Command =
    Command::new("check-log", &[Key::Char('l')], Right::Watch, Action::Open(check_log))
        .rank(112)
        .hint("check's log", "log de vérif.")
        .help(
            "Read the log of the mission's latest check",
            "Lire le log de la dernière vérification de la mission",
        )
        .otherwise(|_| Some(t!("No check has run here.", "Aucune vérification n'a eu lieu ici.")));

pub const CHECK_AGAIN: Command =
    Command::new("check", &[Key::Char('C')], Right::Operate, Action::Confirm(|scene| check(scene).ok()))
        .rank(114)
        .hint("check again", "revérifier")
        .help(
            "Run the project's check on the branch again",
            "Relancer la vérification du projet sur la branche",
        )
        .otherwise(|scene| check(scene).err());

/// Finished work on a project, as it is on screen.
struct Work<'a> {
    mission: &'a Mission,
    project: &'a Project,
    branch: &'a Branch,
}

fn ended<'a>(scene: &Scene<'a>) -> Offer<&'a MissionDetail> {
    let detail = scene.shown()?;
    let Mission { id, state, stage, .. } = &detail.mission;
    if let Some(goal) = detail.mission.goal() {
        return Err(t!(
            "Mission {id} is a step: decide on its goal, mission {goal}.",
            "La mission {id} est une étape : décidez de son but, la mission {goal}."
        ));
    }
    match stage {
        _ if !state.has_ended() => Err(t!("Mission {id} has not ended.", "La mission {id} n'est pas finie.")),
        Some(Stage::Merging | Stage::OpeningPullRequest) => Err(t!(
            "Mission {id} is being merged or pushed.",
            "La mission {id} est en cours de fusion ou d'envoi."
        )),
        _ => Ok(detail),
    }
}

/// On a diff, the branch is the one that the diff is of, even if it has moved since.
fn shown_branch<'a>(scene: &Scene<'a>, detail: &'a MissionDetail) -> Offer<Option<&'a Branch>> {
    let Some(work) = scene.pane_as::<Diff>().map(Diff::work) else { return Ok(detail.branch.as_ref()) };
    // With no commit to name, the supervisor could not refuse.
    if work.branch.is_none() && work.is_out_of_date(scene.cx, detail) {
        return Err(t!(
            "This is not the work that was handed in; {} reads that.",
            "Ce n'est pas le travail qui a été remis ; {} le relit.",
            scene.cx.keys.of("reread")
        ));
    }
    Ok(work.branch.as_ref())
}

/// What she may have forgotten as she lets the work go.
fn reminders(scene: &Scene, mission: &Mission, branch: &Branch) -> String {
    let folded: Vec<_> =
        scene.pane_as::<Diff>().into_iter().flat_map(Diff::unopened).take(MOST_NAMED + 1).collect();
    let more = if folded.len() > MOST_NAMED { "…" } else { "" };
    let named = text::shorten(&text::one_line(&folded[..folded.len().min(MOST_NAMED)].join(", ")), 100);
    let folded =
        (!folded.is_empty()).then(|| t!("\nStill folded: {named}{more}", "\nEncore replié : {named}{more}"));
    diff::loose_ends(scene.cx, mission, branch)
        .iter()
        .map(|words| format!("\n! {words}"))
        .chain(folded)
        .collect()
}

fn work<'a>(scene: &Scene<'a>) -> Offer<Work<'a>> {
    let detail = ended(scene)?;
    let (mission, id) = (&detail.mission, detail.mission.id);
    let terms = mission.cargo.project.as_ref();
    let terms =
        terms.ok_or_else(|| t!("Mission {id} has no project.", "La mission {id} n'a pas de projet."))?;
    let project = scene.cx.live.projects.iter().find(|project| project.id == terms.id).ok_or_else(|| {
        t!(
            "The project {} was removed, so mission {id} can only be taken or reworked.",
            "Le projet {} a été supprimé : la mission {id} ne peut qu'être prise ou reprise.",
            terms.name
        )
    })?;
    let branch = shown_branch(scene, detail)?
        .ok_or_else(|| t!("Mission {id} has changed nothing.", "La mission {id} n'a rien changé."))?;
    match mission.delivery {
        Some(Delivery::Merged) => {
            Err(t!("Mission {id} is merged already.", "La mission {id} est déjà fusionnée."))
        }
        Some(Delivery::Discarded) => Err(t!(
            "Mission {id} was discarded; {} brings it back with a rework.",
            "La mission {id} a été écartée ; {} la fait reprendre.",
            scene.cx.keys.of(REWORK.name)
        )),
        _ => Ok(Work { mission, project, branch }),
    }
}

impl Work<'_> {
    /// Such as `Commit 3fa91c2 · check passed · 1 file changed`.
    fn commit(&self) -> String {
        let (tip, summary) = (&self.branch.tip, translate(&self.branch.summary));
        format!("Commit {} · {} · {summary}", text::commit(tip), diff::check_of(self.mission, self.branch))
    }
}

/// Sends a request that queues something, and gives a notice once that is over.
fn queued(
    mission: &Mission,
    request: impl Into<Request>,
    outcome: fn(&Mission) -> Result<String, String>,
) -> Job {
    let task = Task::Queue { mission: mission.id, request: Box::new(request.into()) };
    Job::task(task).then(move |cx, mission: Mission| {
        match outcome(&mission) {
            Ok(news) => cx.say(news),
            Err(problem) => cx.complain(problem),
        }
        Next::Stay
    })
}

fn obstacle(mission: &Mission) -> String {
    mission.obstacle.as_deref().map_or(t!("it was stopped", "elle a été arrêtée"), translate)
}

fn merge(scene: &Scene) -> Offer<Confirmation> {
    let work @ Work { mission, project, branch } = &work(scene)?;
    let (id, rework) = (mission.id, || scene.cx.keys.of(REWORK.name));
    if mission.check.as_ref().is_some_and(|check| check.state == CheckState::Failed) {
        return Err(t!(
            "The check of mission {id} failed, and a red branch never merges; {} reworks it.",
            "La vérification de la mission {id} a échoué, et une branche rouge n'est jamais fusionnée ; {} la fait reprendre.",
            rework()
        ));
    }
    if mission.state != MissionState::Done {
        return Err(t!(
            "Only a mission that is done merges; {} reworks this one.",
            "Seule une mission réussie est fusionnée ; {} fait reprendre celle-ci.",
            rework()
        ));
    }
    let mut question = t!(
        "Merge mission {id}, “{}”, into {} of {}?\n\n{}",
        "Fusionner la mission {id}, « {} », dans {} de {} ?\n\n{}",
        mission.title,
        project.settings.branch,
        project.name,
        work.commit() + &reminders(scene, mission, branch)
    );
    let flagged = diff::flagged(branch);
    if !flagged.is_empty() {
        question += &t!("\n\n! Read with care: {}", "\n\n! À lire avec soin : {}", flagged.join(", "));
    }
    let job = queued(mission, MissionMerge { id, tip: Some(branch.tip.clone()) }, |mission| {
        let id = mission.id;
        match (mission.delivery, &mission.cargo.project) {
            (Some(Delivery::Merged), Some(terms)) => Ok(t!(
                "Mission {id} is merged into {} of {}.",
                "La mission {id} est fusionnée dans {} de {}.",
                terms.branch,
                terms.name
            )),
            _ => Err(t!(
                "Mission {id} was not merged: {}",
                "La mission {id} n'a pas été fusionnée : {}",
                obstacle(mission)
            )),
        }
    });
    Ok((question, job))
}

fn pull_request(scene: &Scene) -> Offer<Confirmation> {
    let work @ Work { mission, project, branch } = &work(scene)?;
    let (id, name) = (mission.id, &project.name);
    if project.settings.forge.is_none() || project.settings.key.is_none() {
        return Err(t!(
            "A pull request needs the forge and the key of {name}; set them in the Projects tab: {}.",
            "Une pull request demande la forge et la clé de {name} ; réglez-les dans l'onglet Projets : {}.",
            scene.cx.keys.of("projects")
        ));
    }
    let act = match mission.pull_request.as_ref().filter(|pull| pull.state == PullState::Open) {
        Some(_) => tr("update its pull request", "mettre à jour sa pull request"),
        None => tr("open a pull request", "ouvrir une pull request"),
    };
    let mut question = t!(
        "Push mission {id}, “{}”, to {name}, and {act}?\n\n{}\n\nThe forge may run this code with the repository's secrets.",
        "Pousser la mission {id}, « {} », vers {name}, et {act} ?\n\n{}\n\nLa forge peut exécuter ce code avec les secrets du dépôt.",
        mission.title,
        work.commit() + &reminders(scene, mission, branch)
    );
    let ci_files = branch.notable.flagged.iter().filter(|file| file.role == FileRole::Ci);
    let allow_ci: Vec<_> = ci_files.map(|file| file.path.clone()).collect();
    if !allow_ci.is_empty() {
        let named = text::one_line(&allow_ci.join(", "));
        question += &t!(
            "\n\n! Confirming allows its changes to these CI files: {named}",
            "\n\n! Confirmer autorise ses changements de ces fichiers de CI : {named}"
        );
    }
    // Confirming must not allow a file whose name was below the edge of the screen.
    if !layout::shows_whole_question(scene.cx.size, &question) {
        return Err(t!(
            "This screen cannot name every CI file that it changes. Enlarge it, or use `opencomb mission pr {id}`.",
            "Cet écran ne peut nommer chaque fichier de CI qu'elle change. Agrandissez-le, ou passez par `opencomb mission pr {id}`."
        ));
    }
    let job = queued(mission, MissionPr { id, tip: Some(branch.tip.clone()), allow_ci }, |mission| {
        let id = mission.id;
        match (&mission.obstacle, &mission.pull_request) {
            (None, Some(pull)) => Ok(t!(
                "The pull request of mission {id}: {}",
                "La pull request de la mission {id} : {}",
                pull.url
            )),
            _ => Err(t!(
                "Mission {id} has no pull request of this commit: {}",
                "La mission {id} n'a pas de pull request de ce commit : {}",
                obstacle(mission)
            )),
        }
    });
    Ok((question, job))
}

fn check(scene: &Scene) -> Offer<Confirmation> {
    let work @ Work { mission, project, .. } = &work(scene)?;
    let (id, name) = (mission.id, &project.name);
    let command = project.settings.check.as_ref().ok_or_else(|| {
        t!(
            "The project {name} has no check; give it one in the Projects tab: {}.",
            "Le projet {name} n'a pas de vérification ; donnez-lui-en une dans l'onglet Projets : {}.",
            scene.cx.keys.of("projects")
        )
    })?;
    if mission.delivery == Some(Delivery::Taken) {
        return Err(t!("Mission {id} was taken.", "La mission {id} a été prise."));
    }
    let question = t!(
        "Run `{}` on mission {id} again?\n\n{}",
        "Relancer `{}` sur la mission {id} ?\n\n{}",
        text::shorten(&text::one_line(command), 100),
        work.commit()
    );
    let job = queued(mission, MissionCheck { id }, |Mission { id, check, .. }| {
        let check = check
            .as_ref()
            .ok_or_else(|| t!("Mission {id} was not checked.", "La mission {id} n'a pas été vérifiée."))?;
        let news = t!("Mission {id}: check {}.", "Mission {id} : vérification {}.", check.words());
        if check.state == CheckState::Passed { Ok(news) } else { Err(news) }
    });
    Ok((question, job))
}

fn check_log(scene: &Scene) -> Option<Box<dyn Page>> {
    let latest = scene.detail()?.check_logs.last()?;
    Some(FullLog::open(LogId::Check(latest.id)))
}

fn discard(scene: &Scene) -> Offer<Confirmation> {
    let detail = ended(scene)?;
    let Mission { id, title, delivery, pull_request, .. } = &detail.mission;
    if !matches!(delivery, Some(Delivery::Waiting | Delivery::PullRequest)) {
        return Err(t!("Mission {id} waits for no decision.", "La mission {id} n'attend aucune décision."));
    }
    let tip = shown_branch(scene, detail)?.map(|branch| branch.tip.clone());
    let mut question = t!("Discard mission {id}, “{title}”?", "Écarter la mission {id}, « {title} » ?");
    question.extend(tip.as_deref().map(text::commit).map(|tip| {
        t!(
            "\n\nIts branch, at {tip}, can still be read, reworked and taken.",
            "\n\nSa branche, à {tip}, peut encore être lue, reprise et prise."
        )
    }));
    question.extend(pull_request.iter().filter(|pull| pull.state == PullState::Open).map(|pull| {
        t!(
            "\n\nIts pull request stays open; close it at {}",
            "\n\nSa pull request reste ouverte ; fermez-la sur {}",
            pull.url
        )
    }));
    let notice = t!("Mission {id} is discarded.", "La mission {id} est écartée.");
    Ok((question, Job::call(MissionDiscard { id: *id, tip }).saying(notice)))
}

fn reworkable<'a>(scene: &Scene<'a>) -> Offer<&'a MissionDetail> {
    let detail = ended(scene)?;
    let Mission { id, state, decided_by, limits, .. } = &detail.mission;
    if limits.schedule.is_some() {
        return Err(t!(
            "Mission {id} is a schedule; rework one of its rounds.",
            "La mission {id} est planifiée ; faites reprendre l'un de ses tours."
        ));
    }
    if decided_by.is_none() || *state == MissionState::Rejected {
        return Err(t!("Mission {id} was never approved.", "La mission {id} n'a jamais été approuvée."));
    }
    // Or the work that she has not seen would count as reviewed.
    shown_branch(scene, detail)?;
    Ok(detail)
}
