//! What rests on a key. Once it is revoked, each of its seals fails until an operatrice countersigns that seal.

use std::collections::HashMap;
use std::fmt;

use anyhow::{Context, Result, ensure};
use rusqlite::params;

use super::Ruche;
use super::documents::KeyOf;
use crate::base::name::Name;
use crate::base::text;
use crate::model::records::{KeyState, MissionState, Signed, SignedState, SigningKey};
use crate::model::sceau::{self, Kind, Subject};

/// A countersignature can never pass for a seal's.
const NAMESPACE: &str = "opencomb-vouch";
const ID_DIGITS: usize = 20;

/// A seal that is whole, but made with a key that is revoked.
#[derive(Debug)]
pub struct Revoked {
    pub key: String,
    pub subject: Subject,
}

impl fmt::Display for Revoked {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the key that sealed it is revoked; see `opencomb key show {} --past`", self.key)
    }
}

impl std::error::Error for Revoked {}

impl Ruche {
    /// The documents in force that `key` sealed, with the `past` ones too if asked. Broken ones are left out.
    pub fn signed_by(&self, key: &SigningKey, past: bool, with_text: bool) -> Result<Vec<Signed>> {
        let signed = self.seals_by(key, past)?.into_iter().map(|(signed, _)| signed);
        Ok(signed.map(|signed| Signed { text: signed.text.filter(|_| with_text), ..signed }).collect())
    }

    /// Countersigns the seals with these ids, and journals each.
    pub fn vouch(&self, key: &SigningKey, ids: &[String], by: &str) -> Result<()> {
        ensure!(key.state == KeyState::Revoked, "{} is not revoked, so its seals hold as they are", key.id);
        let mut seals = self.seals_by(key, false)?;
        if !ids.iter().all(|id| seals.iter().any(|(signed, _)| signed.id == *id)) {
            seals = self.seals_by(key, true)?;
        }
        self.atomically(|| {
            let author = self.author(by)?;
            for id in ids {
                let (signed, seal) =
                    seals.iter().find(|(signed, _)| signed.id == *id).with_context(|| {
                        let id = text::shorten(id, 2 * ID_DIGITS);
                        format!(
                            "no document is `{id}`, or it has changed; see `opencomb key show {}`",
                            key.id
                        )
                    })?;
                let (sha256, signature) = (sceau::sha256(seal), author.key.sign(NAMESPACE, seal.as_bytes())?);
                self.change("REPLACE INTO vouches VALUES (?, ?, ?)", params![sha256, by, signature])?;
                self.record(by, "key", &format!("vouched for {} (seal {sha256})", signed.path.display()))?;
            }
            Ok(())
        })
    }

    /// A countersignature falls with its own key.
    pub(super) fn is_vouched(&self, seal: &str, key_of: KeyOf) -> Result<bool> {
        let sql = "SELECT principal, signature FROM vouches WHERE seal = ?";
        let genuine = self.row(sql, [sceau::sha256(seal)], |row| {
            let (by, signature): (String, String) = (row.get(0)?, row.get(1)?);
            let mut keys = key_of(self, &by)?.into_iter().filter(|signer| signer.state != KeyState::Revoked);
            Ok(by.starts_with("operatrice:")
                && keys.any(|signer| signer.key.verify(NAMESPACE, seal.as_bytes(), &signature).is_ok()))
        })?;
        Ok(genuine == Some(true))
    }

    /// Each document that could still instruct something, with the bees that cannot fly without it.
    pub fn in_force(&self) -> Result<HashMap<Subject, Vec<Name>>> {
        let (mut found, bees) = (HashMap::new(), self.bees()?);
        let all: Vec<Name> = bees.iter().map(|bee| bee.name.clone()).collect();
        let mut add = |kind, id: &dyn ToString, revision, bees: &[Name]| {
            found.insert(self.subject(kind, id.to_string(), revision), bees.to_vec());
        };
        for mission in self.open_missions()? {
            let approved = mission.state != MissionState::Proposed;
            let bee = Vec::from_iter(approved.then_some(mission.bee));
            let adoption = mission.teinte.adopted_by().map(|_| Kind::Adoption);
            for kind in
                [Some(Kind::Mission), approved.then_some(Kind::Approval), adoption].into_iter().flatten()
            {
                add(kind, &mission.id, mission.revision, &bee);
            }
        }
        for phare in self.phares()? {
            add(Kind::Phare, &phare.id, 1, &phare.bee.map_or(all.clone(), |bee| vec![bee]));
        }
        for bee in &bees {
            for (kind, revision) in
                [(Kind::Horizon, bee.horizon_revision), (Kind::Carnet, bee.carnet_revision)]
            {
                add(kind, &bee.name, revision, std::slice::from_ref(&bee.name));
            }
        }
        for swarmlet in self.swarmlets()? {
            for kind in [Kind::Swarmlet, Kind::Terms] {
                add(kind, &swarmlet.name, swarmlet.revision, &[]);
            }
        }
        let previous = "SELECT MAX(id) FROM runs WHERE state = 'done' AND by NOT LIKE '% (removed)' GROUP BY swarmlet, by";
        for run in self.rows(previous, [], |row| Ok(row.get::<_, i64>(0)?))? {
            add(Kind::Output, &run, 1, &[]);
        }
        let pins = self.bee_pins()?;
        for release in self.releases()? {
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
    pub fn blocked(&self) -> Result<Vec<(String, Signed)>> {
        let mut blocked = Vec::new();
        for key in self.keys()?.iter().filter(|key| key.state == KeyState::Revoked) {
            let signed = self.signed_by(key, false, false)?.into_iter();
            blocked.extend(
                signed
                    .filter(|signed| signed.state == SignedState::Blocked)
                    .map(|signed| (key.id.clone(), signed)),
            );
        }
        Ok(blocked)
    }

    fn seals_by(&self, key: &SigningKey, past: bool) -> Result<Vec<(Signed, String)>> {
        let in_force = self.in_force()?;
        let mut subjects: Vec<_> = in_force.keys().cloned().collect();
        if past {
            subjects.extend(self.named()?.into_iter().filter(|subject| !in_force.contains_key(subject)));
        }
        let mut found = Vec::new();
        for subject in subjects {
            let path = self.layout.document(&subject);
            let Ok((sealed, seal, _)) = self.read_sealed(&path, Self::listed_key) else { continue };
            if sealed.statement.key != key.id || sealed.statement.subject != subject {
                continue;
            }
            let bees = in_force.get(&subject);
            let state = match (key.state, bees) {
                (KeyState::Current | KeyState::Retired, _) => SignedState::Trusted,
                _ if self.is_vouched(&seal, Self::listed_key)? => SignedState::Vouched,
                (_, Some(_)) => SignedState::Blocked,
                (_, None) => SignedState::Past,
            };
            let signed = Signed {
                id: sceau::sha256(&seal)[..ID_DIGITS].to_owned(),
                state,
                path: path.strip_prefix(&self.layout.root)?.to_owned(),
                sealed: sealed.statement.sealed,
                bees: bees.cloned().unwrap_or_default(),
                text: Some(sealed.text),
            };
            found.push((signed, seal));
        }
        found.sort_by(|(one, _), (other, _)| one.path.cmp(&other.path));
        Ok(found)
    }
}
