//! An alert's next steps, each as a command under one of a few keys that mean the same for every alert.
//! No step does more than the command that the alert names would.

use std::path::PathBuf;

use anyhow::Context as _;

use super::{bees, projects, swarmlet_terms, workflows};
use crate::base::language::{Words, t, tr};
use crate::base::name::Name;
use crate::base::text;
use crate::host;
use crate::model::alert_subject::AlertSubject;
use crate::model::next_step::{self, Verb};
use crate::protocol::{
    Alert, AlertTest, BeeResume, CheckState, GatewayOrder, HorizonRestore, LogId, LogPrune, Order, Right,
    Signed,
};
use crate::ui::console::command::{Action, Command, Confirmation, Scene, Step};
use crate::ui::console::commands::{decisions, keys, memory, missions, revisions};
use crate::ui::console::context::Context;
use crate::ui::console::form::{self, Field, Form};
use crate::ui::console::handover::Handover;
use crate::ui::console::job::{Job, Next, Work};
use crate::ui::console::pages::blocked::Blocked;
use crate::ui::console::pages::horizon::HorizonPage;
use crate::ui::console::pages::log::FullLog;
use crate::ui::console::pages::nectar::Nectar;
use crate::ui::console::pages::plan::PlanPage;
use crate::ui::console::pages::review::{self, Review};
use crate::ui::console::pane::Page;
use crate::ui::console::task::Task;

/// Each is one key, in the order in which the work is done: look, mend, then start again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Log,
    Open,
    Horizon,
    Edit,
    Key,
    Phare,
    Undo,
    Stop,
    Retry,
}

/// The ones that this user can take, by slot.
pub fn of(cx: &Context, alert: &Alert) -> Vec<(Slot, Command)> {
    let named = next_step::commands(&alert.next_step).filter_map(|named| Some(of_verb(named.verb?)));
    let mut steps: Vec<_> = named.chain(of_subject(cx, alert)).collect();
    steps.sort_by_key(|(slot, _)| *slot);
    steps.dedup_by_key(|(slot, _)| *slot);
    steps.retain(|(_, command)| cx.may(command.right));
    steps
}

pub fn of_verb(verb: Verb) -> (Slot, Command) {
    use Right::{Intervene, Operate, Watch};
    let (slot, right, action, words) = match verb {
        Verb::MissionCheck => return (Slot::Retry, decisions::CHECK_AGAIN),
        Verb::MissionEdit => return (Slot::Edit, revisions::EDIT),
        Verb::MissionRetry => return (Slot::Retry, missions::RETRY),
        Verb::MissionRework => return (Slot::Edit, decisions::REWORK),
        Verb::MissionStop => return (Slot::Stop, missions::STOP),
        Verb::HorizonSearch => return (Slot::Open, memory::SEARCH_ARCHIVE),
        Verb::ProjectSync => return (Slot::Retry, projects::settings::SYNC),
        Verb::PhareRemove => return (Slot::Undo, memory::WITHDRAW_PHARE),
        Verb::MissionLogs => (
            Slot::Log,
            Watch,
            Action::Open(mission_log),
            Words("Read the mission's last log", "Lire le dernier log de la mission"),
        ),
        Verb::SwarmletLogs => (
            Slot::Log,
            Watch,
            Action::Open(own_log),
            Words("Read the log of its last run", "Lire le log de sa dernière exécution"),
        ),
        Verb::HorizonLogs => (
            Slot::Log,
            Watch,
            Action::Open(|scene| Some(FullLog::open(LogId::Summariser(name(scene)?.clone())))),
            Words("Read the log of its last summariser", "Lire le log de son dernier résumé"),
        ),
        Verb::MissionAdopt => (
            Slot::Open,
            Watch,
            Action::Open(|scene| Some(Review::open(scene.focus.mission_id?))),
            Words("Read the mission, to reject or adopt it", "Lire la mission, pour la rejeter ou l'adopter"),
        ),
        Verb::MissionShow => (
            Slot::Open,
            Watch,
            Action::Open(|scene| Some(Review::open(argument(scene, Verb::MissionShow)?.parse().ok()?))),
            Words("Open its goal", "Ouvrir son but"),
        ),
        Verb::PlanShow | Verb::PlanApprove | Verb::PlanReject => (
            Slot::Open,
            Watch,
            Action::Open(|scene| Some(PlanPage::open(scene.focus.mission_id?))),
            Words("Read the plan, to decide on it", "Lire le plan, pour en décider"),
        ),
        Verb::NectarShow => (
            Slot::Open,
            Watch,
            Action::Open(|_| Some(Box::new(Nectar))),
            Words("Show the spending", "Montrer les dépenses"),
        ),
        Verb::KeyShow | Verb::KeyVouch => (
            Slot::Open,
            Operate,
            Action::Start(read_blocked),
            Words(
                "Read the blocked documents, to vouch for them",
                "Lire les documents bloqués, pour les garantir",
            ),
        ),
        Verb::HorizonShow => (
            Slot::Horizon,
            Watch,
            Action::Open(|scene| {
                Some(Box::new(HorizonPage(argument(scene, Verb::HorizonShow)?.parse().ok()?)))
            }),
            memory::SHOW_HORIZON.help,
        ),
        Verb::SwarmletAdd => (
            Slot::Edit,
            Operate,
            Action::Form(seal_again),
            Words("Seal the Swarmlet again, from its file", "Resceller le Swarmlet, depuis son fichier"),
        ),
        Verb::HorizonRestore => (
            Slot::Undo,
            Operate,
            Action::Confirm(restore),
            Words(
                "Take its memory back to the last good revision",
                "Ramener sa mémoire à la dernière bonne révision",
            ),
        ),
        Verb::BeeResume => (
            Slot::Retry,
            Intervene,
            Action::Pick(resume),
            Words("Let the bee fly again", "Laisser l'abeille voler à nouveau"),
        ),
        Verb::AlertTest => (
            Slot::Retry,
            Operate,
            Action::Start(page_a_test),
            Words("Page a test alert", "Envoyer une alerte d'essai"),
        ),
        Verb::CellRestart => (
            Slot::Retry,
            Intervene,
            Action::Confirm(restart),
            Words("Restart the Gateway", "Redémarrer la Gateway"),
        ),
        Verb::CellStart => (
            Slot::Retry,
            Operate,
            Action::Start(|scene| as_root(scene, "start")),
            Words("Start its keeper, through sudo", "Démarrer son gardien, par sudo"),
        ),
        Verb::CellLogin => (
            Slot::Retry,
            Operate,
            Action::Start(|scene| as_root(scene, "login")),
            Words("Sign the employee in, through sudo", "Connecter l'employé, par sudo"),
        ),
        Verb::CellVerify => (
            Slot::Retry,
            Operate,
            Action::Start(|scene| as_root(scene, "verify")),
            Words("Run the Cell's checks, through sudo", "Lancer les contrôles de la Cell, par sudo"),
        ),
    };
    (slot, step(right, action, words))
}

/// What its next step asks for in words alone.
fn of_subject(cx: &Context, alert: &Alert) -> Vec<(Slot, Command)> {
    let log = |words| (Slot::Log, step(Right::Watch, Action::Open(own_log), words));
    let in_editor =
        |job, words| cx.has_shell.then(|| (Slot::Edit, step(Right::Operate, Action::Start(job), words)));
    let settings = in_editor(
        edit_settings,
        Words("Change the ruche's settings in $EDITOR", "Changer les réglages de la ruche dans $EDITOR"),
    );
    let is_about_memory = next_step::commands(&alert.next_step).any(|named| {
        matches!(named.verb, Some(Verb::HorizonLogs | Verb::HorizonRestore | Verb::PhareRemove))
    });
    match &alert.subject {
        AlertSubject::Bee(_) if is_about_memory => vec![(Slot::Horizon, memory::SHOW_HORIZON)],
        AlertSubject::Bee(_) => vec![
            log(Words("Read its last log", "Lire son dernier log")),
            (Slot::Edit, bees::EDIT),
            (Slot::Key, keys::SET),
            (Slot::Phare, memory::NEW_PHARE),
        ],
        AlertSubject::Project(_) => vec![(Slot::Edit, projects::settings::EDIT), (Slot::Key, keys::SET)],
        AlertSubject::Cell(_) => vec![log(Words("Read its Gateway's log", "Lire le log de sa Gateway"))],
        AlertSubject::Release(_) => {
            let releases = Action::Step(Step::GoTo(workflows::TAB.id));
            let words = Words(
                "List the releases, to select another",
                "Lister les versions, pour en choisir une autre",
            );
            vec![(Slot::Open, step(Right::Watch, releases, words)), (Slot::Edit, workflows::ADMIT)]
        }
        AlertSubject::Disk => {
            let words = Words("Remove the logs of ended cycles", "Supprimer les logs des cycles terminés");
            settings
                .into_iter()
                .chain([(Slot::Stop, step(Right::Operate, Action::Form(prune), words))])
                .collect()
        }
        AlertSubject::Host => Vec::from_iter(in_editor(
            edit_roots_file,
            Words("Repair the file in $EDITOR, through sudo", "Réparer le fichier dans $EDITOR, par sudo"),
        )),
        AlertSubject::Pager | AlertSubject::Metrics => Vec::from_iter(settings),
        // These name their commands, or ask for nothing.
        AlertSubject::Mission(_) | AlertSubject::Swarmlet(_) | AlertSubject::Key(_) => Vec::new(),
        // These are mended on the host, outside the console.
        AlertSubject::Database | AlertSubject::Clock | AlertSubject::Supervisor => Vec::new(),
        AlertSubject::Test | AlertSubject::Other(_) => Vec::new(),
    }
}

/// A command that only a slot's key reaches.
fn step(right: Right, action: Action, Words(english, french): Words) -> Command {
    Command::new("", &[], right, action).help(english, french)
}

fn name<'a>(scene: &Scene<'a>) -> Option<&'a Name> {
    match &scene.focus.alert?.subject {
        AlertSubject::Bee(name) | AlertSubject::Cell(name) | AlertSubject::Swarmlet(name) => Some(name),
        _ => None,
    }
}

fn argument<'a>(scene: &Scene<'a>, verb: Verb) -> Option<&'a str> {
    next_step::commands(&scene.focus.alert?.next_step).find(|named| named.verb == Some(verb))?.argument
}

/// The last log of a bee, a Gateway or a Swarmlet.
pub fn log_of(cx: &Context, subject: &AlertSubject) -> Option<LogId> {
    Some(match subject {
        AlertSubject::Bee(name) => LogId::Cycle(cx.bee_called(name)?.last_cycle.as_ref()?.id),
        AlertSubject::Cell(name) => LogId::Gateway(name.clone()),
        AlertSubject::Swarmlet(name) => LogId::Swarmlet(
            cx.live.swarmlets.iter().find(|swarmlet| swarmlet.name == *name)?.last_run.as_ref()?.id,
        ),
        _ => return None,
    })
}

fn own_log(scene: &Scene) -> Option<Box<dyn Page>> {
    log_of(scene.cx, &scene.focus.alert?.subject).map(FullLog::open)
}

/// That of its check, if the check is what went wrong. A mission that never flew has only its page.
fn mission_log(scene: &Scene) -> Option<Box<dyn Page>> {
    let detail = review::detail(scene.cx, scene.focus.mission_id?)?;
    let is_red = detail.mission.check.as_ref().is_some_and(|check| check.state != CheckState::Passed);
    let check = detail.check_logs.last().filter(|_| is_red).map(|log| LogId::Check(log.id));
    let log = check.or(detail.cycle_ids.last().copied().map(LogId::Cycle));
    Some(log.map_or_else(|| Review::open(detail.mission.id), FullLog::open))
}

fn read_blocked(_: &Scene) -> Option<Job> {
    let show =
        |_: &mut Context, documents: Vec<(String, Signed)>| Next::Open(Box::new(Blocked::new(documents)));
    Some(Job::task(Task::ListBlocked).then(show))
}

fn seal_again(scene: &Scene) -> Option<Form> {
    let name = name(scene)?;
    Some(swarmlet_terms::form(
        scene.cx,
        scene.cx.live.swarmlets.iter().find(|swarmlet| swarmlet.name == *name),
    ))
}

fn restore(scene: &Scene) -> Option<Confirmation> {
    let bee = name(scene)?;
    let question = t!(
        "Take the memory of {bee} back to the last revision whose seal holds? It forgets what came after.",
        "Ramener la mémoire de {bee} à la dernière révision dont le sceau tient ? Elle oublie ce qui a suivi."
    );
    let notice = t!("The memory of {bee} is restored.", "La mémoire de {bee} est rétablie.");
    Some((question, Job::call(HorizonRestore { bee: bee.clone() }).saying(notice)))
}

/// A revoked key may have paused several bees, and its alert names none.
fn resume(scene: &Scene) -> Action {
    fn job(name: Name) -> Job {
        let notice = t!("{name} may fly again.", "{name} peut voler à nouveau.");
        Job::call(BeeResume { name: Some(name) }).saying(notice)
    }
    let choose = |scene: &Scene| {
        let mut bees = Vec::from_iter(&scene.cx.live.bees);
        bees.sort_by_key(|bee| bee.paused_by.is_none());
        let names = Vec::from_iter(bees.iter().map(|bee| bee.name.to_string()));
        let choice = (!names.is_empty()).then(|| Field::choice(tr("Bee", "Abeille"), names, None))?;
        Some(Form::new(tr("Resume a bee", "Relancer une abeille"), [choice], |[bee]| Ok(job(bee.parse()?))))
    };
    match name(scene) {
        Some(_) => Action::Start(|scene| name(scene).cloned().map(job)),
        None => Action::Form(choose),
    }
}

fn page_a_test(_: &Scene) -> Option<Job> {
    let notice = t!("The command ran, and exited 0.", "La commande a réussi.");
    Some(Job::task(Task::Request(Box::new(AlertTest.into()))).saying(notice))
}

fn restart(scene: &Scene) -> Option<Confirmation> {
    let cell = name(scene)?.clone();
    let question = t!("Restart the Gateway of {cell}?", "Redémarrer la Gateway de {cell} ?");
    let notice = t!("The keeper of {cell} is told to restart.", "Le gardien de {cell} a reçu l'ordre.");
    Some((question, Job::call(GatewayOrder { cell, order: Order::Restart }).saying(notice)))
}

fn as_root(scene: &Scene, verb: &str) -> Option<Job> {
    Some(Job::new(Work::AsRoot(["cell", verb, name(scene)?].map(str::to_owned).into())))
}

fn prune(scene: &Scene) -> Option<Form> {
    let days =
        Field::line(&scene.cx.theme, tr("Days to keep", "Jours gardés"), "").holding("7").flags(&["days"]);
    let title = tr("Remove the logs of ended cycles", "Supprimer les logs des cycles terminés");
    Some(Form::new(title, [days], |[days]| {
        let days = form::number(days)
            .flatten()
            .context(tr("give a whole number of days", "donnez un nombre entier de jours"))?;
        Ok(Job::task(Task::Request(Box::new(LogPrune { days }.into()))).then(
            |cx, (count, bytes): (u64, u64)| {
                let (count, kib) = (text::count(count, "log"), text::grouped(bytes.div_ceil(1024)));
                cx.say(t!("Removed {count}: {kib} KiB.", "Supprimé : {count}, {kib} Kio."));
                Next::Stay
            },
        ))
    }))
}

fn edit_settings(scene: &Scene) -> Option<Job> {
    let notice = t!("The supervisor has read its settings again.", "Le superviseur a relu ses réglages.");
    Some(Job::lend(Handover::Settings(scene.cx.live.status.ruche.join("opencomb.toml"))).saying(notice))
}

/// The first of root's records that the message names, or else the host's own.
fn edit_roots_file(scene: &Scene) -> Option<Job> {
    let mut words = scene.focus.alert?.message.split([' ', ':', ';', '`']).map(PathBuf::from);
    let is_record = |path: &PathBuf| {
        path.starts_with(host::FOLDER)
            && path.iter().all(|part| part != "..")
            && path.extension() == Some("toml".as_ref())
    };
    Some(Job::lend(Handover::RootsFile(words.find(is_record).unwrap_or_else(|| host::path("host.toml")))))
}
