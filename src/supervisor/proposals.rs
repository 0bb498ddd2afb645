//! Takes in a new mission, from a person, a bee or a Swarmlet.

use anyhow::{Result, ensure};

use super::events::NewAlert;
use super::guard;
use super::upkeep::DiskSpace;
use crate::base::name::Name;
use crate::model::alert_subject::AlertSubject;
use crate::model::author::Author;
use crate::model::ids::{MissionId, ProjectId};
use crate::model::mission::{Attachments, Draft, Overrides, ProjectTerms};
use crate::model::teinte::Teinte;
use crate::protocol::{Change, Mission, MissionNew, NewMission, Project};
use crate::ruche::Ruche;

const MOST_WAITING_UNATTENDED: u32 = 10;

/// One that the Guard blocks raises an alert, and waits for the operatrice like any other.
pub fn propose(
    ruche: &Ruche,
    author: &Author,
    bee: &Name,
    draft: &Draft,
    cargo: &Attachments,
    teinte: Teinte,
) -> Result<Mission> {
    ruche.db.atomically(|| {
        let mission = ruche.missions().propose(bee, draft, cargo, teinte, author)?;
        if let Some(objection) = guard::objection(ruche, &mission) {
            guard::blocked_alert(&mission, &objection).raise(ruche)?;
        }
        Ok(mission)
    })
}

/// For a bee or a Swarmlet, which signs it with its own key. A bee's is on the project of its own mission.
pub fn propose_unattended(
    ruche: &Ruche,
    disk: &DiskSpace,
    author: &Author,
    bee: &Name,
    text: &str,
    teinte: &Teinte,
    project: Option<ProjectId>,
) -> Result<MissionId> {
    disk.require_room(ruche)?;
    let waiting = ruche.missions().count_proposed_by(author)?;
    ensure!(waiting < MOST_WAITING_UNATTENDED, "{waiting} of your missions still wait for approval");
    ruche.bees().get(bee)?;
    let draft = Draft::parse(text, Overrides::default())?;
    let teinte = teinte.then(&format!("{author} proposed it to {bee}"));
    let project = project.map(|id| ruche.projects().get(id)).transpose()?;
    if let Some(project) = &project {
        ensure!(!ruche.projects().is_removed(project.id)?, "the project {} was removed", project.name);
    }
    let cargo = Attachments { project: project.as_ref().map(terms_of), ..Attachments::default() };
    ruche.db.atomically(|| {
        let mission = propose(ruche, author, bee, &draft, &cargo, teinte)?;
        project.iter().try_for_each(|project| ruche.clones().set_lacks(mission.id, &project.lacks))?;
        let audit = MissionNew(NewMission::new(bee.clone(), String::new())).audit(&describe(&mission));
        ruche.journal().record(author, audit.kind, &audit.what)?;
        Ok(mission.id)
    })
}

/// For a mission that starts from the tip of the project's branch.
pub fn terms_of(project: &Project) -> ProjectTerms {
    let (id, name, branch) = (project.id, project.name.clone(), project.settings.branch.clone());
    ProjectTerms { id, name, branch, base: None, after: Vec::new(), team: Vec::new() }
}

/// How the journal names a mission.
pub fn describe(mission: &Mission) -> String {
    let Mission { id, revision, bee, title, .. } = mission;
    let project = mission.project.as_ref().map(|project| format!(" on {project}")).unwrap_or_default();
    format!("mission {id}, revision {revision}, for {bee}{project}: {title}")
}

pub fn broken_seal_alert(id: MissionId, error: &str) -> NewAlert {
    let next_step = format!(
        "Find out what changed the ruche. `opencomb mission edit {id} FILE` proposes the mission again."
    );
    NewAlert::critical(AlertSubject::Mission(id), format!("Not launched: {error}"), next_step)
}
