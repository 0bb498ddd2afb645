//! The commands that decide on a proposed mission.
//! Each request holds the digest that was on screen, so it never covers a later revision.

use serde_json::Value;

use crate::base::language::{t, tr};
use crate::base::text;
use crate::protocol::{
    MissionAdopt, MissionApprove, MissionDetail, MissionReject, MissionState, Right, listed,
};
use crate::ui::console::command::{Action, Command, Confirmation, Scene};
use crate::ui::console::context::lists;
use crate::ui::console::form::{Field, Form};
use crate::ui::console::job::{Job, Next};
use crate::ui::console::pages::plan::PlanPage;
use crate::ui::console::pages::review::Review;
use crate::ui::console::pane::Page;
use crate::ui::kit::Key;

pub const REVIEW_NEXT: Command =
    Command::new("review", &[Key::Char('r')], Right::Watch, Action::Open(oldest))
        .rank(40)
        .hint("review", "relire")
        .help(
            "Read the oldest mission or plan to approve",
            "Lire la mission ou le plan le plus ancien à approuver",
        )
        .otherwise(none_waits)
        .in_every_palette();

pub const APPROVE: Command =
    Command::new("approve", &[Key::Char('a')], Right::Operate, Action::Confirm(approve))
        .rank(10)
        .hint("approve", "approuver")
        .help(
            "Approve the mission, once its end has been on screen",
            "Approuver la mission, une fois sa fin affichée",
        )
        .once_read();

pub const ADOPT: Command = Command::new("adopt", &[Key::Char('A')], Right::Operate, Action::Confirm(adopt))
    .rank(20)
    .hint("adopt", "adopter")
    .help(
        "Sign a tinted mission's words as your own, once its end has been on screen",
        "Signer comme vôtre le texte d'une mission teintée, une fois sa fin affichée",
    )
    .once_read();

pub const REJECT: Command = Command::new("reject", &[Key::Char('d')], Right::Operate, Action::Form(reject))
    .rank(30)
    .hint("reject", "rejeter")
    .help("Reject the mission, with a reason", "Rejeter la mission, avec un motif")
    .when(|scene| proposal(scene).is_some());

fn oldest(scene: &Scene) -> Option<Box<dyn Page>> {
    scene.cx.live.missions.iter().rev().find_map(|mission| match mission.state {
        MissionState::Proposed => Some(Review::open(mission.id)),
        _ => mission.has_plan_to_approve().then(|| PlanPage::open(mission.id)),
    })
}

fn none_waits(_: &Scene) -> Option<String> {
    Some(t!("No mission waits for approval.", "Aucune mission n'attend d'approbation."))
}

fn proposal<'a>(scene: &Scene<'a>) -> Option<&'a MissionDetail> {
    scene.detail().filter(|detail| detail.mission.state == MissionState::Proposed)
}

fn approve(scene: &Scene) -> Option<Confirmation> {
    let MissionDetail { mission, digest, .. } = proposal(scene)?;
    let id = mission.id;
    let project = mission.project_in_words().map(|words| t!("\nProject {words}.", "\nProjet {words}."));
    let team =
        mission.is_goal().then(|| t!("\nIts team is {}.", "\nSon équipe : {}.", listed(mission.team())));
    let question = t!(
        "Approve mission {id}, “{}”?\n\n{} will run it: {}.{}\nDigest {}",
        "Approuver la mission {id}, « {} » ?\n\n{} l'exécutera : {}.{}\nEmpreinte {}",
        mission.title,
        mission.bee,
        mission.limits_in_words(),
        project.unwrap_or_default() + &team.unwrap_or_default(),
        text::shorten(digest, 17)
    );
    let job = Job::call(MissionApprove { id, digest: digest.clone() });
    Some((question, decided(job, t!("Mission {id} is approved.", "La mission {id} est approuvée."))))
}

fn reject(scene: &Scene) -> Option<Form> {
    let detail = proposal(scene)?;
    let (id, digest) = (detail.mission.id, detail.digest.clone());
    let hint = tr("Its author will read this.", "Son auteur lira ceci.");
    let field = Field::sentence(&scene.cx.theme, tr("Reason", "Motif"), hint);
    Some(Form::new(t!("Reject mission {id}", "Rejeter la mission {id}"), [field], move |[reason]| {
        let job = Job::call(MissionReject { id, reason: reason.clone(), digest: Some(digest.clone()) });
        Ok(decided(job, t!("Mission {id} is rejected.", "La mission {id} est rejetée.")))
    }))
}

fn decided(job: Job, notice: String) -> Job {
    job.then(|cx, _: Value| {
        // So that the overview follows the cycle that starts.
        cx.lists.change(lists::BEES).picked = None;
        cx.say(notice);
        Next::ClosePage
    })
}

fn adopt(scene: &Scene) -> Option<Confirmation> {
    let MissionDetail { mission, digest, .. } =
        proposal(scene).filter(|detail| detail.mission.teinte.is_public())?;
    let id = mission.id;
    let question = t!(
        "Adopt mission {id} as your own words? A confidential bee may then follow it, once it is approved.\n\nIt is {}.",
        "Adopter la mission {id} comme vos propres mots ? Une abeille confidentielle pourra la suivre, une fois approuvée.\n\nElle {}.",
        mission.teinte.trace()
    );
    let notice = t!(
        "Mission {id} is adopted, and still needs approval.",
        "La mission {id} est adoptée, et doit encore être approuvée."
    );
    Some((question, Job::call(MissionAdopt { id, digest: digest.clone() }).saying(notice)))
}
