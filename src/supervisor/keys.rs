//! Rotating and revoking keys. A revocation stops at once whatever rests on that key.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::access::Person;
use super::core::Core;
use super::halt::Halt;
use crate::base::text;
use crate::model::author::Author;
use crate::protocol::{CycleState, Rekeyed, Role, Severity, Signed, SigningKey};

impl Core {
    pub fn rotate_key(&self, author: &str, person: &Person) -> Result<SigningKey> {
        self.change_keys(|| {
            let [old, new] = self.ruche.rotate_key(author)?;
            let what = format!("rotated the key of {author} from {} to {}", old.id, new.id);
            self.ruche.record(&person.principal(), "key", &what).map(|()| new)
        })
    }

    /// Gives what is now blocked. Its bees are paused, so that their missions wait and do not fail.
    pub fn revoke_key(&self, fingerprint: &str, reason: &str, person: &Person) -> Result<Vec<Signed>> {
        ensure!(!reason.is_empty(), "a revocation needs a reason; say why");
        let key = self.ruche.key(fingerprint)?;
        let before = self.ruche.blocked()?;
        let (blocked, bees) = self.change_keys(|| {
            self.ruche.revoke_key(&key, reason)?;
            let what = format!("revoked the key {} of {} ({reason})", key.id, key.author);
            self.ruche.record(&person.principal(), "key", &what)?;
            // It may have countersigned for keys that were revoked before it.
            let (keys, blocked): (BTreeSet<_>, Vec<_>) =
                self.ruche.blocked()?.into_iter().filter(|found| !before.contains(found)).unzip();
            let mut bees: BTreeSet<_> = blocked.iter().flat_map(|signed| signed.bees.clone()).collect();
            // The ruche may have sealed its memory again since, with the same words in it.
            let holder = self.ruche.bee_names()?.into_iter().find(|bee| key.author == Author::bee(bee));
            bees.extend(holder.clone());
            bees.iter().try_for_each(|bee| self.ruche.set_paused(bee, Some(Role::Operatrice)))?;
            if !blocked.is_empty() || holder.is_some() {
                let mut shows: Vec<_> =
                    keys.iter().map(|key| format!("`opencomb key show {key} --text`")).collect();
                shows.extend(holder.map(|bee| format!("`opencomb horizon show {bee}`")));
                let (documents, paused) =
                    (text::count(blocked.len() as u64, "document"), text::count(bees.len() as u64, "bee"));
                self.ruche.raise_as(
                    Severity::Critical,
                    &format!("key of {}", key.author),
                    &format!("Revoked, which blocks {documents} and pauses {paused}."),
                    &format!(
                        "Read {}. Replace each blocked document, or `opencomb key vouch` for it. Then `opencomb bee resume`.",
                        shows.join(" and ")
                    ),
                )?;
            }
            Ok((blocked, bees))
        })?;
        for flight in self.flights.values().filter(|flight| bees.contains(&flight.bee)) {
            flight
                .desk
                .halt(Halt::new(CycleState::Interrupted, "a key that it rests on was revoked".to_owned()));
        }
        self.stop_runs(|run| {
            self.ruche
                .swarmlet(&run.swarmlet)
                .and_then(|swarmlet| self.ruche.verified_source(&swarmlet))
                .is_err()
        });
        Ok(blocked)
    }

    pub fn vouch(&mut self, fingerprint: &str, ids: &[String], person: &Person) -> Result<()> {
        self.ruche.vouch(&self.ruche.key(fingerprint)?, ids, &person.principal())?;
        self.may_overflow.extend(self.ruche.bees()?.into_iter().map(|bee| bee.name));
        Ok(())
    }

    pub fn rotate_coffre(&self, person: &Person) -> Result<Rekeyed> {
        // An enclos hides the key's files by name, as they were when it started.
        ensure!(
            self.runs.is_empty() && !self.ruche.bees()?.iter().any(|bee| self.egress.is_open(&bee.name)),
            "something is running in an enclos; `opencomb bee pause --all`, and try again once it has ended"
        );
        self.ruche.rotate_coffre(&person.principal())
    }

    /// `allowed_signers` follows the database, whichever way the change went.
    fn change_keys<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let outcome = self.ruche.atomically(change);
        if let Err(error) = self.ruche.export_signers() {
            tracing::error!("{error:#}");
        }
        outcome
    }
}
