//! Requests about the Coffre and about signing keys. A revocation stops at once whatever rests on that key.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use super::notes::note;
use crate::base::name::Name;
use crate::base::text;
use crate::model::alert_subject::AlertSubject;
use crate::protocol::{
    CoffreList, CoffreRemove, CoffreRotate, CoffreSet, CycleState, KeyList, KeyRevoke, KeyRotate, KeyShow,
    KeyVouch, Rekeyed, Role, Secret, Signed, SigningKey,
};
use crate::ruche::rekey::{self, Rotation};
use crate::ruche::{Ruche, audit};
use crate::supervisor::egress::secrets::SecretUses;
use crate::supervisor::events::NewAlert;
use crate::supervisor::state::State;
use crate::supervisor::stop_reason::StopReason;

impl Serve for CoffreSet {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, set_secret).await
    }
}

fn set_secret(request: &CoffreSet, state: &mut State, entry: &mut Entry<CoffreSet>) -> Result<Recorded<()>> {
    let uses = SecretUses::of(&state.ruche)?;
    let before = uses.clashes(&state.ruche);
    state.ruche.secrets().set(&request.name, &request.value)?;
    super::model_keys::check_secret(&state.ruche, &request.name, &request.value)?;
    uses.require_no_new_clash(&state.ruche, &before)?;
    Ok(entry.record(&state.ruche, "", ())?.then(apply_secrets))
}

fn apply_secrets(state: &mut State, (): ()) -> Result<()> {
    state.egress.apply_secrets(&state.ruche)
}

impl Serve for CoffreList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Secret>> {
        conversation.read(|state| secrets(&state.ruche)).await
    }
}

fn secrets(ruche: &Ruche) -> Result<Vec<Secret>> {
    let (uses, swarmlets) = (SecretUses::of(ruche)?, ruche.swarmlets().list()?);
    let secret = |(name, updated): (String, _)| {
        let (mut used_by, lease) = (uses.users(&name), format!("{name}@"));
        let leasing =
            swarmlets.iter().filter(|one| one.terms.secrets.iter().any(|text| text.starts_with(&lease)));
        used_by.extend(leasing.map(|swarmlet| format!("swarmlet {}", swarmlet.name)));
        Secret {
            state: if used_by.is_empty() { "unused" } else { "used" }.to_owned(),
            name,
            updated,
            used_by,
        }
    };
    Ok(ruche.secrets().names()?.into_iter().map(secret).collect())
}

impl Serve for CoffreRemove {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, remove_secret).await
    }
}

fn remove_secret(
    request: &CoffreRemove,
    state: &mut State,
    entry: &mut Entry<CoffreRemove>,
) -> Result<Recorded<()>> {
    state.ruche.secrets().remove(&request.name)?;
    Ok(entry.record(&state.ruche, "", ())?.then(apply_secrets))
}

impl Serve for CoffreRotate {
    async fn serve(self, conversation: &mut Conversation) -> Result<Rekeyed> {
        conversation.change(self, rotate_coffre).await
    }
}

fn rotate_coffre(
    _: &CoffreRotate,
    state: &mut State,
    entry: &mut Entry<CoffreRotate>,
) -> Result<Recorded<Rekeyed>> {
    let ruche = &state.ruche;
    // An enclos hides the key's files by name, as they were when it started.
    ensure!(
        !state.egress.is_any_open() && state.flights.is_empty(),
        "something is running in an enclos; `opencomb bee pause --all`, and try again once it has ended"
    );
    let rotation = Rotation::begin(ruche.signers())?;
    let reply = Rekeyed {
        key_file: ruche.config.coffre.key_file.clone(),
        old_key_file: rotation.old_key_file.clone(),
    };
    // First, while the old key still opens the one that signs it.
    let recorded = entry.record(
        ruche,
        &format!("from {} to {}", rotation.old_fingerprint, rotation.new_fingerprint()),
        reply,
    )?;
    rotation.relock(ruche.signers(), ruche.secrets())?;
    Ok(recorded.then(|state, reply| rekey::settle(state.ruche.signers()).map(|()| reply)))
}

impl Serve for KeyList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<SigningKey>> {
        conversation.read(|state| state.ruche.signers().list()).await
    }
}

impl Serve for KeyShow {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Signed>> {
        conversation
            .read(move |state| {
                audit::signed_by(
                    &state.ruche,
                    &state.ruche.signers().find(&self.fingerprint)?,
                    self.past,
                    self.text,
                )
            })
            .await
    }
}

impl Serve for KeyRotate {
    async fn serve(self, conversation: &mut Conversation) -> Result<SigningKey> {
        conversation.change(self, rotate).await
    }
}

fn rotate(
    request: &KeyRotate,
    state: &mut State,
    entry: &mut Entry<KeyRotate>,
) -> Result<Recorded<SigningKey>> {
    let [old, new] = state.ruche.signers().rotate(&request.author)?;
    entry.record(&state.ruche, &format!("from {} to {}", old.id, new.id), new)
}

impl Serve for KeyRevoke {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Signed>> {
        conversation.change(self, revoke).await
    }
}

/// The bees of what is now blocked are paused, so that their missions wait and do not fail.
fn revoke(
    request: &KeyRevoke,
    state: &mut State,
    entry: &mut Entry<KeyRevoke>,
) -> Result<Recorded<Vec<Signed>>> {
    let ruche = &state.ruche;
    let reason = note(&request.reason)?;
    ensure!(!reason.is_empty(), "a revocation needs a reason; say why");
    let key = ruche.signers().find(&request.fingerprint)?;
    let before = audit::blocked(ruche)?;
    ruche.signers().revoke(&key, &reason)?;
    // It may have countersigned for keys that were revoked before it.
    let (keys, blocked): (BTreeSet<_>, Vec<_>) =
        audit::blocked(ruche)?.into_iter().filter(|found| !before.contains(found)).unzip();
    let recorded = entry.record(ruche, &format!("{} of {}", key.id, key.author), blocked.clone())?;

    // The ruche may have sealed its memory again since, with the same words in it.
    let holder = key.author.as_bee().filter(|bee| ruche.bees().get(bee).is_ok());
    let bees: BTreeSet<_> =
        blocked.iter().flat_map(|signed| signed.bees.clone()).chain(holder.clone()).collect();
    bees.iter().try_for_each(|bee| ruche.bees().set_paused(bee, Some(Role::Operatrice)))?;
    if !blocked.is_empty() || holder.is_some() {
        let documents = text::count(blocked.len() as u64, "document");
        let message = format!(
            "Revoked, which blocks {documents} and pauses {}.",
            text::count(bees.len() as u64, "bee")
        );
        NewAlert::critical(AlertSubject::Key(key.author), message, steps_after_revocation(&keys, holder))
            .raise(ruche)?;
    }
    Ok(recorded.then(move |state, blocked| {
        stop_what_is_blocked(state, &bees);
        Ok(blocked)
    }))
}

fn steps_after_revocation(keys: &BTreeSet<String>, holder: Option<Name>) -> String {
    let mut shows: Vec<_> = keys.iter().map(|key| format!("`opencomb key show {key} --text`")).collect();
    shows.extend(holder.map(|bee| format!("`opencomb horizon show {bee}`")));
    format!(
        "Read {}. Replace each blocked document, or `opencomb key vouch` for it. Then `opencomb bee resume`.",
        shows.join(" and ")
    )
}

fn stop_what_is_blocked(State { ruche, flights, runs, .. }: &State, bees: &BTreeSet<Name>) {
    for gate in flights.gates().filter(|gate| bees.contains(&gate.account.bee)) {
        gate.stop(StopReason::new(CycleState::Interrupted, "a key that it rests on was revoked".to_owned()));
    }
    let swarmlets = ruche.swarmlets();
    runs.stop(|run| {
        swarmlets.get(&run.swarmlet).and_then(|swarmlet| swarmlets.verified_source(&swarmlet)).is_err()
    });
    if let Err(error) = ruche.signers().export() {
        tracing::error!("{error:#}");
    }
}

impl Serve for KeyVouch {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, vouch).await
    }
}

fn vouch(request: &KeyVouch, state: &mut State, entry: &mut Entry<KeyVouch>) -> Result<Recorded<()>> {
    let ruche = &state.ruche;
    let vouched = audit::vouch(
        ruche,
        &ruche.signers().find(&request.fingerprint)?,
        &request.ids,
        &entry.person.author(),
    )?;
    state.compactions.look_at_all(ruche)?;
    entry.record_each(ruche, &vouched, ())
}
