//! Refuses a key that could not work, when it is stored and when a bee is given it.

use anyhow::{Context, Result, anyhow};

use crate::base::name::Name;
use crate::base::pasted_key::{self, Meant};
use crate::brain::{self, BrainKind};
use crate::protocol::BeeSettings;
use crate::ruche::Ruche;

/// For a secret that has just been set, in a change that is not yet committed.
pub fn check_secret(ruche: &Ruche, name: &str, value: &str) -> Result<()> {
    let mut users = ruche.bees().list()?;
    users.retain(|bee| key_of(&bee.settings) == Some(name));
    let is_key = !users.is_empty() || BrainKind::all().any(|brain| brain.api().default_key == Some(name));
    pasted_key::check(value, if is_key { Meant::AsKey } else { Meant::AsAnything })
        .map_err(|cause| anyhow!("{cause}; send the key alone"))?;
    users.iter().try_for_each(|bee| {
        brain::check_token_login(&bee.settings)
            .with_context(|| format!("the bee {} uses `{name}`, so store this under another name", bee.name))
    })
}

/// For a bee that has just been saved. It judges only what has changed, so that one fault can be mended while
/// another remains.
pub fn check_bee(ruche: &Ruche, name: &Name, old: &BeeSettings) -> Result<()> {
    let new = ruche.bees().get(name)?.settings;
    let has_new_key = key_of(&new) != key_of(old) || new.brain != old.brain;
    if has_new_key || new.walls.confidential != old.walls.confidential {
        brain::check_token_login(&new)?;
    }
    // The secret may be stored later.
    match key_of(&new).filter(|_| has_new_key).and_then(|key| Some((key, ruche.secrets().get(key).ok()?))) {
        Some((key, value)) => brain::check_key(key, &value, Meant::AsKey),
        None => Ok(()),
    }
}

fn key_of(settings: &BeeSettings) -> Option<&str> {
    brain::model_access(settings)?.key
}
