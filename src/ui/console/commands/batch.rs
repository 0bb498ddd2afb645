//! The commands that mark rows, and decide on all of them at once.
//! None sends a decision but from the page that lists each mission, with the digest or the commit that it shows.

use crate::base::language::{t, tr, translate};
use crate::base::text;
use crate::model::ids::MissionId;
use crate::protocol::Right;
use crate::ui::console::batch::{Batch, Decided, Shown};
use crate::ui::console::command::{Action, Command, Scene, Step};
use crate::ui::console::context::lists;
use crate::ui::console::form::{Field, Form};
use crate::ui::console::job::{Job, Next};
use crate::ui::console::pages::batch::{BatchPage, Held, Verb};
use crate::ui::console::task::Task;
use crate::ui::kit::Key;

/// The most missions of one decision.
const LARGEST: usize = 1000;

pub const MARK: Command = Command::new("mark", &[Key::Char(' ')], Right::Operate, Action::Step(Step::Mark))
    .rank(60)
    .hint("mark", "marquer")
    .help(
        "Mark the row, to approve, reject, merge or discard several at once",
        "Marquer la ligne, pour en approuver, rejeter, fusionner ou écarter plusieurs à la fois",
    )
    .when(|scene| scene.focus.mission_id.is_some())
    .otherwise(|_| {
        Some(t!(
            "Only a mission, a plan or finished work takes a mark.",
            "Seuls une mission, un plan ou un travail fini se marquent."
        ))
    });

pub const MARK_ALL: Command =
    Command::new("mark-all", &[Key::Char('*')], Right::Operate, Action::Step(Step::MarkAll))
        .rank(562)
        .hint("mark all", "tout marquer")
        .help(
            "Mark all the rows that the filter leaves, or unmark them",
            "Marquer toutes les lignes que laisse le filtre, ou les démarquer",
        );

pub const APPROVE: Command = Command::new(
    "approve-marked",
    &[Key::Char('a')],
    Right::Operate,
    Action::Start(|scene| show(scene, Verb::Approve)),
)
.rank(12)
.hint("approve", "approuver")
.help(
    "Read and approve the marked missions and plans, or else the picked one",
    "Lire et approuver les missions et les plans marqués, ou à défaut la ligne choisie",
)
.when(|scene| applies(scene, Verb::Approve))
.otherwise(|scene| refusal(scene, Verb::Approve));

pub const REJECT: Command = Command::new(
    "reject-marked",
    &[Key::Char('d')],
    Right::Operate,
    Action::Start(|scene| show(scene, Verb::Reject)),
)
.rank(31)
.hint("reject", "rejeter")
.help(
    "Reject the marked missions and plans, or else the picked one, with one reason",
    "Rejeter les missions et les plans marqués, ou à défaut la ligne choisie, avec un seul motif",
)
.when(|scene| applies(scene, Verb::Reject))
.otherwise(|scene| refusal(scene, Verb::Reject));

const MERGE: Command =
    Command::new("merge", &[], Right::Operate, Action::Start(|scene| show(scene, Verb::Merge)))
        .hint("merge marked", "fusionner le lot")
        .help(
            "Merge the marked missions, oldest first",
            "Fusionner les missions marquées, de la plus ancienne à la plus récente",
        )
        .when(|scene| applies(scene, Verb::Merge))
        .otherwise(|scene| refusal(scene, Verb::Merge));

const DISCARD: Command =
    Command::new("discard", &[], Right::Operate, Action::Start(|scene| show(scene, Verb::Discard)))
        .hint("discard marked", "écarter le lot")
        .help("Discard the marked missions", "Écarter les missions marquées")
        .when(|scene| applies(scene, Verb::Discard))
        .otherwise(|scene| refusal(scene, Verb::Discard));

pub const CONFIRM: Command =
    Command::new("confirm-all", &[Key::Char('y')], Right::Operate, Action::Pick(confirm))
        .rank(14)
        .hint("yes", "oui")
        .help(
            "Confirm for each mission listed, once the page's end has been on screen",
            "Confirmer pour chaque mission listée, une fois la fin de la page affichée",
        )
        .once_read()
        .leaving_page();

pub const CANCEL: Command =
    Command::new("cancel-all", &[Key::Char('n')], Right::Watch, Action::Step(Step::Back))
        .rank(16)
        .hint("no", "non")
        .help("Go back, and keep the marks", "Revenir, et garder les marques");

/// While rows are marked, the keys that merge and discard act on those.
pub fn for_marks(command: Command, scene: &Scene) -> Command {
    let has_marks = scene.focus.marked.is_some_and(|marked| !marked.is_empty());
    [MERGE, DISCARD].into_iter().find(|batch| has_marks && batch.name == command.name).unwrap_or(command)
}

/// Oldest first, since a mission is newer than those that it comes after.
fn chosen(scene: &Scene) -> Vec<MissionId> {
    match scene.focus.marked {
        Some(marked) if !marked.is_empty() => marked.iter().copied().collect(),
        _ => Vec::from_iter(scene.focus.mission_id),
    }
}

/// A mission that has left the live state waits for no approval, but may have an open pull request.
fn obstacle(scene: &Scene, verb: Verb, id: MissionId) -> Option<&'static str> {
    match scene.cx.mission(id) {
        Some(mission) => verb.obstacle(mission),
        None => verb.is_on_proposals().then(|| tr("it has ended", "elle est finie")),
    }
}

fn applies(scene: &Scene, verb: Verb) -> bool {
    let chosen = chosen(scene);
    chosen.len() <= LARGEST && chosen.into_iter().any(|id| obstacle(scene, verb, id).is_none())
}

fn refusal(scene: &Scene, verb: Verb) -> Option<String> {
    let chosen = chosen(scene);
    if chosen.len() > LARGEST {
        return Some(t!(
            "One decision takes at most {LARGEST} missions, and {} are marked. Mark fewer.",
            "Une décision prend au plus {LARGEST} missions, et {} sont marquées. Marquez-en moins.",
            chosen.len()
        ));
    }
    let reason =
        |id| obstacle(scene, verb, id).map(|why| t!("Mission {id}: {why}.", "Mission {id} : {why}."));
    chosen.into_iter().filter_map(reason).take(5).reduce(|all, one| all + " " + &one)
}

fn show(scene: &Scene, verb: Verb) -> Option<Job> {
    let batch = Batch::Show { missions: chosen(scene), with_plans: verb.is_on_proposals() };
    Some(Job::task(Task::Batch(batch)).then(move |cx, shown: Vec<Shown>| {
        match BatchPage::new(cx, verb, &shown) {
            Ok(page) => Next::Open(Box::new(page)),
            Err(reasons) => {
                cx.complain(reasons);
                Next::Stay
            }
        }
    }))
}

fn confirm(scene: &Scene) -> Action {
    match scene.pane_as::<BatchPage>().map(|page| page.verb) {
        Some(Verb::Reject) => Action::Form(reject),
        _ => Action::Start(|scene| scene.pane_as().map(|page: &BatchPage| decide(page.verb, &page.held, ""))),
    }
}

fn reject(scene: &Scene) -> Option<Form> {
    let held = scene.pane_as::<BatchPage>()?.held.clone();
    let hint = tr("Each author will read this.", "Chaque auteur lira ceci.");
    let field = Field::sentence(&scene.cx.theme, tr("Reason", "Motif"), hint);
    Some(Form::new(Verb::Reject.title(held.len()), [field], move |[reason]| {
        anyhow::ensure!(
            !reason.is_empty(),
            tr("a rejection needs a reason; say why", "un rejet demande un motif ; dites pourquoi")
        );
        Ok(decide(Verb::Reject, &held, reason))
    }))
}

/// Those that are refused stay marked.
fn decide(verb: Verb, held: &[Held], reason: &str) -> Job {
    let requests = held.iter().map(|held| (held.id, held.clone().request(verb, reason))).collect();
    Job::task(Task::Batch(Batch::Decide(requests))).then(move |cx, all: Vec<Decided>| {
        let (done, refused): (Vec<_>, Vec<_>) = all.iter().partition(|decided| decided.refusal.is_none());
        done.iter().for_each(|decided| cx.lists.unmark(decided.id));
        if verb == Verb::Approve {
            // So that the overview follows the cycles that start.
            cx.lists.change(lists::BEES).picked = None;
        }
        let news = outcome(verb, &done, &refused);
        if refused.is_empty() {
            cx.say(news)
        } else {
            cx.complain(news)
        }
        Next::ClosePage
    })
}

/// Such as `Approved: #4, #5. Refused: #6.`, then each reason.
fn outcome(verb: Verb, done: &[&Decided], refused: &[&Decided]) -> String {
    let listed = |label: &str, all: &[&Decided]| {
        let ids = text::shorten(&Vec::from_iter(all.iter().map(|one| format!("#{}", one.id))).join(", "), 60);
        (!all.is_empty()).then(|| t!("{label} ({}): {ids}.", "{label} ({}) : {ids}.", all.len()))
    };
    let label = match verb {
        Verb::Approve => tr("Approved", "Approuvées"),
        Verb::Reject => tr("Rejected", "Rejetées"),
        Verb::Merge => tr("Merged", "Fusionnées"),
        Verb::Discard => tr("Discarded", "Écartées"),
    };
    let counts = [listed(label, done), listed(tr("Refused", "Refusées"), refused)];
    let reasons = refused
        .iter()
        .filter_map(|one| Some(t!("\n#{}: {}", "\n#{} : {}", one.id, translate(one.refusal.as_ref()?))));
    Vec::from_iter(counts.into_iter().flatten()).join(" ") + &String::from_iter(reasons)
}
