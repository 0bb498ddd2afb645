//! Takes in a new mission, from a person, a bee or a Swarmlet.

use anyhow::{Result, ensure};

use super::events::NewAlert;
use super::guard;
use super::upkeep::DiskSpace;
use crate::base::name::Name;
use crate::model::alert_subject::AlertSubject;
use crate::model::author::Author;
use crate::model::ids::MissionId;
use crate::model::mission::{Attachments, Draft, Overrides};
use crate::model::teinte::Teinte;
use crate::protocol::{Change, Mission, MissionNew, NewMission};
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

/// For a bee or a Swarmlet, which signs it with its own key.
pub fn propose_unattended(
    ruche: &Ruche,
    disk: &DiskSpace,
    author: &Author,
    bee: &Name,
    text: &str,
    teinte: &Teinte,
) -> Result<MissionId> {
    disk.require_room(ruche)?;
    let waiting = ruche.missions().count_proposed_by(author)?;
    ensure!(waiting < MOST_WAITING_UNATTENDED, "{waiting} of your missions still wait for approval");
    ruche.bees().get(bee)?;
    let draft = Draft::parse(text, Overrides::default())?;
    let teinte = teinte.then(&format!("{author} proposed it to {bee}"));
    ruche.db.atomically(|| {
        let mission = propose(ruche, author, bee, &draft, &Attachments::default(), teinte)?;
        let audit = MissionNew(NewMission::new(bee.clone(), String::new())).audit(&describe(&mission));
        ruche.journal().record(author, audit.kind, &audit.what)?;
        Ok(mission.id)
    })
}

/// How the journal names a mission.
pub fn describe(mission: &Mission) -> String {
    format!("mission {}, revision {}, for {}: {}", mission.id, mission.revision, mission.bee, mission.title)
}

pub fn broken_seal_alert(id: MissionId, error: &str) -> NewAlert {
    let next_step = format!(
        "Find out what changed the ruche. `opencomb mission edit {id} FILE` proposes the mission again."
    );
    NewAlert::critical(AlertSubject::Mission(id), format!("Not launched: {error}"), next_step)
}
