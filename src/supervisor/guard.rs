//! Carries the Teinte from what a bee reads to what it writes, and keeps a confidential bee that has read it from talking.

use std::path::Path;

use anyhow::Result;

use super::egress::Egress;
use super::events::NewAlert;
use super::host_check::lent;
use crate::base::name::Name;
use crate::model::alert_subject::AlertSubject;
use crate::model::mission;
use crate::model::teinte::Teinte;
use crate::propolis::enclos::lending::holds;
use crate::propolis::proxy::{Endpoint, Rule};
use crate::protocol::{Bee, Mission, PodWall, Project, Wall};
use crate::ruche::Ruche;

/// Adds to the mark of a bee's session, HOME and workspace. A confidential bee's ways out close before this returns.
pub fn mark(ruche: &Ruche, egress: &Egress, name: &Name, teinte: &Teinte) -> Result<()> {
    let bee = ruche.bees().get(name)?;
    let mixed = bee.teinte.with(teinte);
    for mount in bee.settings.walls.mounts.iter().filter(|mount| mount.writable && mixed.is_public()) {
        ruche
            .teintes()
            .tint_path(&mount.path, &mixed.then(&format!("{name} could write {}", mount.path.display())))?;
    }
    if mixed != bee.teinte {
        ruche.bees().set_teinte(name, &mixed)?;
        egress.apply_rules(ruche, name)?;
    }
    Ok(())
}

/// The mark of what a bee can read without the door seeing it.
pub fn unwatched(ruche: &Ruche, bee: &Bee) -> Result<Teinte> {
    let Bee { name, settings, .. } = bee;
    let mut marks = vec![
        Teinte::public_if(settings.walls.soft_wall, &format!("{name} has a soft wall")),
        Teinte::public_if(
            settings.enclos == Wall::Pod && ruche.config.kubernetes.wall == PodWall::NetworkPolicy,
            &format!("{name} is behind a NetworkPolicy, which could be widened unseen"),
        ),
        Teinte::public_if(
            settings.has_login(),
            &format!("{name} has a login, whose calls the door cannot read"),
        ),
    ];
    let own = lent(&settings.walls);
    let shows = |path: &Path| own.iter().any(|mount| holds(&mount.path, path) || holds(path, &mount.path));
    marks.extend(
        ruche.teintes().tinted_paths()?.into_iter().filter(|(path, _)| shows(path)).map(|(_, teinte)| teinte),
    );
    // That other bee may be tinted while this one is reading.
    for other in ruche.bees().list()?.iter().filter(|other| other.name != *name) {
        for mount in other.settings.walls.mounts.iter().filter(|mount| mount.writable && shows(&mount.path)) {
            marks.push(Teinte::public(&format!(
                "{name} reads {}, which {} can write",
                mount.path.display(),
                other.name
            )));
        }
    }
    Ok(Teinte::mix(&marks))
}

pub fn of_project(project: &Project) -> Teinte {
    Teinte::public_if(project.settings.public, &format!("the project {} is public", project.name))
}

/// The mark of what a mission's clone holds as its next cycle starts: its project, its base, and work that comes back.
pub fn of_clone(ruche: &Ruche, mission: &Mission) -> Result<Teinte> {
    let project = ruche.projects().of_mission(mission)?;
    let comes_back =
        ruche.results().is_remade(mission.id)? && !ruche.results().restorable(mission.id)?.is_empty();
    let work = match comes_back {
        true => ruche.clones().marks(mission.id)?,
        false => ruche.clones().work(mission.id)?.unwrap_or_default().marks,
    };
    Ok(work.teinte.with(&project.as_ref().map(of_project).unwrap_or_default()))
}

/// The mark of what `reader` gets from a host.
pub fn reached(reader: &str, host: &Endpoint, trusted: &[Rule]) -> Teinte {
    Teinte::public_if(!trusted.iter().any(|rule| rule.covers(host)), &format!("{reader} reached {host}"))
}

/// An alert is paged to another host, so one about a confidential bee quotes nothing that it could have written.
pub fn redact_if_confidential(ruche: &Ruche, bee: &Name, whole: &str, redacted: &str) -> String {
    if ruche.bees().get(bee).is_ok_and(|bee| !bee.settings.walls.confidential) { whole } else { redacted }
        .to_owned()
}

/// Why the mission may not instruct its bee, if it may not.
pub fn objection(ruche: &Ruche, mission: &Mission) -> Option<anyhow::Error> {
    let confidential = is_confidential(ruche, &mission.bee);
    mission::guard(&mission.teinte, confidential).err()
}

pub fn blocked_alert(mission: &Mission, objection: &anyhow::Error) -> NewAlert {
    let id = mission.id;
    let next_step =
        format!("Read it. Reject it, or make its words your own with `opencomb mission adopt {id}`.");
    NewAlert::critical(
        AlertSubject::Mission(id),
        format!("Blocked for {}: {objection}", mission.bee),
        next_step,
    )
}

pub fn is_confidential(ruche: &Ruche, bee: &Name) -> bool {
    ruche.bees().get(bee).is_ok_and(|bee| bee.settings.walls.confidential)
}
