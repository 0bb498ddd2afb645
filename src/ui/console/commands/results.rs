//! The command that takes finished work out of the ruche, from a list or a mission's page.
//! It holds the commit that its confirmation names, and never lets the user choose where plain files go.

use crate::base::language::{t, translate};
use crate::base::text;
use crate::protocol::{Delivery, Mission, MissionDetail, Right};
use crate::ui::console::command::{Action, Command, Confirmation, Scene};
use crate::ui::console::job::{Job, Next};
use crate::ui::console::task::Task;
use crate::ui::kit::Key;

pub const TAKE: Command =
    Command::new("take-work", &[Key::Char('t')], Right::Operate, Action::Confirm(|scene| take(scene).ok()))
        .rank(76)
        .hint("take", "prendre")
        .help(
            "Put the branch in its repository, or plain files in ~/opencomb-results",
            "Mettre la branche dans son dépôt, ou de simples fichiers dans ~/opencomb-results",
        )
        .otherwise(|scene| take(scene).err());

pub fn take(scene: &Scene) -> Result<Confirmation, String> {
    let detail = scene.shown()?;
    let id = detail.mission.id;
    if !detail.mission.state.has_ended() {
        Err(t!("Mission {id} has not ended.", "La mission {id} n'est pas finie."))
    } else if detail.mission.delivery == Some(Delivery::Merged) {
        Err(t!("Mission {id} is merged already.", "La mission {id} est déjà fusionnée."))
    } else if detail.branch.is_some() || detail.side_branches().next().is_some() {
        take_branch(scene, detail)
    } else if !detail.made.is_empty() {
        Ok(take_files(detail))
    } else {
        Err(t!("Mission {id} has handed in nothing.", "La mission {id} n'a rien remis."))
    }
}

fn take_branch(scene: &Scene, detail: &MissionDetail) -> Result<Confirmation, String> {
    let Mission { id, title, cargo, .. } = &detail.mission;
    let local_project = detail.address.as_ref().filter(|address| address.starts_with('/'));
    let repo = cargo.repo.as_ref().map(|repo| &repo.path).or(local_project);
    let Some((branch, repo)) = detail.branch.as_ref().zip(repo.filter(|_| scene.cx.hosts.remote().is_none()))
    else {
        return Err(match &detail.branch {
            Some(_) => t!(
                "Its project is not on this host. Open its diff with {}; {} then asks for your own clone.",
                "Son projet n'est pas sur cet hôte. Ouvrez son diff avec {} ; {} demande alors votre propre clone.",
                scene.cx.keys.of("changes"),
                scene.cx.keys.of("take")
            ),
            None => t!(
                "Mission {id} has only side branches, which `opencomb mission take {id}` brings.",
                "La mission {id} n'a que des branches annexes, qu'apporte `opencomb mission take {id}`."
            ),
        });
    };
    let question = t!(
        "Take mission {id}, “{title}”?\n\nThe branch {} goes into {repo}, at commit {}. Nothing is merged or checked out.",
        "Prendre la mission {id}, « {title} » ?\n\nLa branche {} va dans {repo}, au commit {}. Rien n'est fusionné ni extrait.",
        branch.name,
        text::commit(&branch.tip)
    );
    Ok((question, taking(Task::Take { mission: *id, tip: branch.tip.clone(), into: None })))
}

pub fn taking(task: Task) -> Job {
    Job::task(task).then(|cx, report: String| {
        cx.say(translate(&report));
        Next::Stay
    })
}

fn take_files(
    MissionDetail { mission: Mission { id, title, .. }, made, .. }: &MissionDetail,
) -> Confirmation {
    let (id, files) = (*id, text::count(made.len() as u64, "file"));
    let question = t!(
        "Take mission {id}, “{title}”?\n\nWhat it made goes into a new folder of ~/opencomb-results: {files}.",
        "Prendre la mission {id}, « {title} » ?\n\nCe qu'elle a produit va dans un nouveau dossier de ~/opencomb-results : {files}."
    );
    let job = Job::task(Task::Export(id)).then(move |cx, folder: String| {
        cx.say(t!(
            "The files of mission {id} are in {folder}",
            "Les fichiers de la mission {id} sont dans {folder}"
        ));
        Next::Stay
    });
    (question, job)
}
