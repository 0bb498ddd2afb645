//! What rests on a key. Once it is revoked, each of its seals fails until an operatrice countersigns that seal.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use super::named::named;
use crate::base::name::Name;
use crate::base::text;
use crate::model::author::Author;
use crate::model::records::{KeyState, MissionState, Signed, SignedState, SigningKey};
use crate::model::sceau::{self, Kind, Subject};
use crate::ruche::failures::is_host_failure;
use crate::ruche::open::Ruche;
use crate::ruche::seals::Trust;

const ID_DIGITS: usize = 20;

/// The documents in force that `key` sealed, with the `past` ones too if asked. Broken ones are left out.
pub fn signed_by(ruche: &Ruche, key: &SigningKey, past: bool, with_text: bool) -> Result<Vec<Signed>> {
    let signed = seals_by(ruche, key, past)?.into_iter().map(|(signed, _)| signed);
    Ok(signed.map(|signed| Signed { text: signed.text.filter(|_| with_text), ..signed }).collect())
}

/// Countersigns the seals with these ids. Gives each one's path and hash, for the journal.
pub fn vouch(ruche: &Ruche, key: &SigningKey, ids: &[String], by: &Author) -> Result<Vec<String>> {
    ensure!(key.state == KeyState::Revoked, "{} is not revoked, so its seals hold as they are", key.id);
    let mut seals = seals_by(ruche, key, false)?;
    if !ids.iter().all(|id| seals.iter().any(|(signed, _)| signed.id == *id)) {
        seals = seals_by(ruche, key, true)?;
    }
    let countersign = |id: &String| {
        let (signed, seal) = seals.iter().find(|(signed, _)| signed.id == *id).with_context(|| {
            let id = text::shorten(id, 2 * ID_DIGITS);
            format!("no document is `{id}`, or it has changed; see `opencomb key show {}`", key.id)
        })?;
        ruche.documents().countersign(seal, by)?;
        Ok(format!("{} (seal {})", signed.path.display(), sceau::sha256(seal)))
    };
    ruche.db.atomically(|| ids.iter().map(countersign).collect())
}

/// Each document that could still instruct something, with the bees that cannot fly without it.
pub fn in_force(ruche: &Ruche) -> Result<HashMap<Subject, Vec<Name>>> {
    let (mut found, bees) = (HashMap::new(), ruche.bees().list()?);
    let all: Vec<Name> = bees.iter().map(|bee| bee.name.clone()).collect();
    let mut add = |kind, id: &dyn ToString, revision, bees: &[Name]| {
        found.insert(ruche.documents().subject(kind, id.to_string(), revision), bees.to_vec());
    };
    for goal in ruche.plans().open_goals()? {
        let Some(plan) = ruche.plans().latest(goal)? else { continue };
        let steps = ruche.steps().of_plan(goal, plan.revision)?.into_iter();
        let mut workers: Vec<_> = steps.filter(|step| !step.state.has_ended()).map(|step| step.bee).collect();
        workers.sort();
        workers.dedup();
        for kind in [Kind::Plan].into_iter().chain(plan.is_approved.then_some(Kind::PlanApproval)) {
            add(kind, &goal, plan.revision, &workers);
        }
    }
    for mission in ruche.missions().open()?.into_iter().filter(|mission| mission.step.is_none()) {
        let approved = mission.state != MissionState::Proposed;
        let signed = ruche.approvals().signed_terms(&mission)?;
        let bee = Vec::from_iter(approved.then_some(mission.bee));
        let adoption = mission.teinte.adopted_by().map(|_| Kind::Adoption);
        for kind in [Some(Kind::Mission), approved.then_some(Kind::Approval), adoption].into_iter().flatten()
        {
            add(kind, &signed.mission, signed.revision, &bee);
        }
    }
    for project in ruche.projects().list()? {
        add(Kind::Project, &project.id, project.revision, &[]);
    }
    for phare in ruche.phares().standing()? {
        add(Kind::Phare, &phare.id, 1, &phare.bee.map_or(all.clone(), |bee| vec![bee]));
    }
    for bee in &bees {
        for (kind, revision) in [(Kind::Horizon, bee.horizon_revision), (Kind::Carnet, bee.carnet_revision)] {
            add(kind, &bee.name, revision, std::slice::from_ref(&bee.name));
        }
    }
    for swarmlet in ruche.swarmlets().list()? {
        for kind in [Kind::Swarmlet, Kind::Terms] {
            add(kind, &swarmlet.name, swarmlet.revision, &[]);
        }
    }
    for run in ruche.swarmlets().latest_outputs()? {
        add(Kind::Output, &run, 1, &[]);
    }
    let pins = ruche.releases().bee_pins()?;
    for release in ruche.releases().list()? {
        let pinned = |bee: &&Name| {
            pins.iter()
                .any(|(name, _, version)| **name == ***bee && version.as_ref() == Some(&release.version))
        };
        let readers: Vec<_> = all.iter().filter(|bee| release.selected || pinned(bee)).cloned().collect();
        add(Kind::Workflow, &release.version, 1, &readers);
    }
    Ok(found)
}

/// In force, and under a revoked key with no countersignature that holds. By key, then by path.
pub fn blocked(ruche: &Ruche) -> Result<Vec<(String, Signed)>> {
    let mut blocked = Vec::new();
    for key in ruche.signers().list()?.iter().filter(|key| key.state == KeyState::Revoked) {
        let signed = signed_by(ruche, key, false, false)?.into_iter();
        blocked.extend(
            signed
                .filter(|signed| signed.state == SignedState::Blocked)
                .map(|signed| (key.id.clone(), signed)),
        );
    }
    Ok(blocked)
}

fn seals_by(ruche: &Ruche, key: &SigningKey, past: bool) -> Result<Vec<(Signed, String)>> {
    let in_force = in_force(ruche)?;
    let mut subjects: Vec<_> = in_force.keys().cloned().collect();
    if past {
        subjects.extend(named(ruche)?.into_iter().filter(|subject| !in_force.contains_key(subject)));
    }
    let mut found = Vec::new();
    for subject in subjects {
        let path = ruche.layout.document(&subject);
        let (sealed, seal, _) = match ruche.documents().read_sealed(&path, Trust::Listed) {
            Ok(read) => read,
            Err(error) if is_host_failure(&error) => return Err(error),
            Err(_) => continue,
        };
        if sealed.statement.key != key.id || sealed.statement.subject != subject {
            continue;
        }
        let bees = in_force.get(&subject);
        let state = match (key.state, bees) {
            (KeyState::Current | KeyState::Retired, _) => SignedState::Trusted,
            _ if ruche.documents().is_vouched(&seal, Trust::Listed)? => SignedState::Vouched,
            (_, Some(_)) => SignedState::Blocked,
            (_, None) => SignedState::Past,
        };
        let signed = Signed {
            id: sceau::sha256(&seal)[..ID_DIGITS].to_owned(),
            state,
            path: path.strip_prefix(&ruche.layout.root)?.to_owned(),
            sealed: sealed.statement.sealed,
            bees: bees.cloned().unwrap_or_default(),
            text: Some(sealed.text),
        };
        found.push((signed, seal));
    }
    found.sort_by(|(one, _), (other, _)| one.path.cmp(&other.path));
    Ok(found)
}
