//! The commands that show a goal's plan, and decide on it.
//! Each request holds the digest that was on screen, so it never covers a later revision.

use anyhow::Result;

use crate::base::language::{t, tr};
use crate::base::text;
use crate::protocol::{Plan, PlanApprove, PlanEdit, PlanReject, PlanState, Right, StepChange, listed};
use crate::ui::console::command::{Action, Command, Confirmation, Scene};
use crate::ui::console::form::{self, Field, Form};
use crate::ui::console::job::Job;
use crate::ui::console::pages::plan::{self, PlanPage};
use crate::ui::console::pane::Page;
use crate::ui::console::picker::{Fill, Source};
use crate::ui::kit::Key;

pub const SHOW: Command = Command::new("plan", &[Key::Char('L')], Right::Watch, Action::Open(show))
    .rank(45)
    .hint("plan", "plan")
    .help("Read the goal's plan", "Lire le plan du but")
    .otherwise(|_| Some(t!("This mission has no plan.", "Cette mission n'a pas de plan.")));

pub const APPROVE: Command = Command::new(
    "approve-plan",
    &[Key::Char('a')],
    Right::Operate,
    Action::Confirm(|scene| approve(scene, false)),
)
.rank(10)
.hint("approve", "approuver")
.help(
    "Approve the whole plan, once its end has been on screen",
    "Approuver tout le plan, une fois sa fin affichée",
)
.once_read();

pub const ADOPT: Command = Command::new(
    "adopt-plan",
    &[Key::Char('A')],
    Right::Operate,
    Action::Confirm(|scene| approve(scene, true)),
)
.rank(20)
.hint("adopt", "adopter")
.help(
    "Sign a tinted plan's words as your own, and approve it",
    "Signer comme vôtre le texte d'un plan teinté, et l'approuver",
)
.once_read();

pub const REJECT: Command =
    Command::new("reject-plan", &[Key::Char('d')], Right::Operate, Action::Form(reject))
        .rank(30)
        .hint("reject", "rejeter")
        .help(
            "Send the plan back for another, with a reason",
            "Renvoyer le plan pour un autre, avec un motif",
        )
        .when(|scene| waiting(scene).is_some());

pub const EDIT: Command = Command::new("edit-step", &[Key::Char('e')], Right::Operate, Action::Form(edit))
    .rank(32)
    .hint("edit step", "modifier")
    .help(
        "Change the marked step's text, bee or order",
        "Changer le texte, l'abeille ou l'ordre de l'étape marquée",
    )
    .when(|scene| waiting(scene).is_some_and(|plan| !plan.steps.is_empty()));

pub const REMOVE: Command =
    Command::new("remove-step", &[Key::Char('D')], Right::Operate, Action::Confirm(remove))
        .rank(36)
        .hint("remove step", "retirer")
        .help("Take the marked step out of the plan", "Retirer du plan l'étape marquée");

pub const NEXT_STEP: Command = Command::new(
    "next-step",
    &[Key::Char('s')],
    Right::Watch,
    Action::Change(|page, _| {
        page.downcast_mut::<PlanPage>()?.pick_next();
        None
    }),
)
.rank(34)
.hint("next step", "étape suivante")
.help("Mark the next step", "Marquer l'étape suivante")
.when(|scene| waiting(scene).is_some_and(|plan| plan.steps.len() > 1));

fn show(scene: &Scene) -> Option<Box<dyn Page>> {
    let mission = scene.focus.mission?;
    Some(PlanPage::open(mission.goal().or(mission.plan.map(|_| mission.id))?))
}

fn waiting<'a>(scene: &Scene<'a>) -> Option<&'a Plan> {
    plan::plan(scene.cx, scene.pane_as::<PlanPage>()?.goal).filter(|plan| plan.state == PlanState::Proposed)
}

fn approve(scene: &Scene, adopt: bool) -> Option<Confirmation> {
    let plan = waiting(scene).filter(|plan| !adopt || plan.teinte.is_public())?;
    let (goal, digest) = (plan.goal, plan.digest.clone());
    let mut question = t!(
        "Approve the plan of mission {goal}, “{}”?\n\nIt has {}.\nDigest {}",
        "Approuver le plan de la mission {goal}, « {} » ?\n\nIl a {}.\nEmpreinte {}",
        plan.title,
        plan.in_short(),
        text::shorten(&digest, 17)
    );
    question.extend(adopt.then(|| {
        t!(
            "\n\n! You adopt it as your own words, which confidential bees may follow. It is {}.",
            "\n\n! Vous l'adoptez comme vos propres mots, que des abeilles confidentielles suivront. Il {}.",
            plan.teinte.trace()
        )
    }));
    let notice = t!("The plan of mission {goal} is approved.", "Le plan de la mission {goal} est approuvé.");
    Some((question, Job::call(PlanApprove { goal, digest, adopt }).settling(notice)))
}

fn reject(scene: &Scene) -> Option<Form> {
    let Plan { goal, digest, .. } = waiting(scene)?.clone();
    let hint = tr("What should the next plan do better?", "Que doit mieux faire le prochain plan ?");
    let field = Field::sentence(&scene.cx.theme, tr("Reason", "Motif"), hint);
    Some(Form::new(
        t!("Reject the plan of mission {goal}", "Rejeter le plan de la mission {goal}"),
        [field],
        move |[reason]| {
            let job = Job::call(PlanReject { goal, reason: reason.clone(), digest: Some(digest.clone()) });
            Ok(job.settling(t!(
                "The plan is back with its coordinator.",
                "Le plan est renvoyé à sa coordinatrice."
            )))
        },
    ))
}

fn edit(scene: &Scene) -> Option<Form> {
    let (theme, plan) = (&scene.cx.theme, waiting(scene)?);
    let (goal, digest, step) =
        (plan.goal, plan.digest.clone(), scene.pane_as::<PlanPage>()?.picked(plan)?.clone());
    let team = scene.focus.mission?.team().iter().map(|bee| bee.to_string()).collect();
    let hint = tr("none; or the names of other steps", "aucune ; ou les noms d'autres étapes");
    let others = plan.steps.iter().filter(|other| other.name != step.name);
    let others = others
        .map(|other| (other.name.to_string(), other.text.lines().next().unwrap_or_default().to_owned()));
    let fields = [
        Field::choice(tr("For", "Pour"), team, Some(&step.bee)).flags(&["bee"]),
        Field::text(theme, tr("Text", "Texte"), "").holding_lines(&step.text),
        Field::line(theme, tr("After", "Après"), hint)
            .holding(&listed(&step.after))
            .picking(Source::Names(others.collect()), Fill::Add),
    ];
    let shown = fields[1].content();
    Some(Form::new(
        t!("Change the step {}", "Modifier l'étape {}", step.name),
        fields,
        move |[bee, text, after]| {
            let change = StepChange {
                text: (*text != shown).then(|| text.clone()),
                bee: Some(bee.parse()?),
                after: Some(form::words(after).map(str::parse).collect::<Result<_>>()?),
                remove: false,
            };
            Ok(Job::call(PlanEdit { goal, step: step.name.clone(), change, digest: Some(digest.clone()) }))
        },
    ))
}

fn remove(scene: &Scene) -> Option<Confirmation> {
    let plan = waiting(scene).filter(|plan| plan.steps.len() > 1)?;
    let step = scene.pane_as::<PlanPage>()?.picked(plan)?.name.clone();
    let question = t!("Take the step {step} out of the plan?", "Retirer l'étape {step} du plan ?");
    let change = StepChange { remove: true, ..StepChange::default() };
    Some((question, Job::call(PlanEdit { goal: plan.goal, step, change, digest: Some(plan.digest.clone()) })))
}
