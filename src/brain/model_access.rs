//! A bee's way to its model: through the door with a key, or through a tunnel with a login.
//! A default key is never sent to a provider that it was not meant for.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use jiff::Timestamp;

use super::kind::{BrainKind, key_name, of};
use super::login::{Login, LoginFile, USE_A_KEY};
use super::program;
use crate::base::pasted_key::{self, Meant};
use crate::model::records::BeeSettings;
use crate::propolis::proxy::{Dialect, Provider, Rules};

/// What a program of the bee's own may speak, beside its brain's dialect.
static ANY_LIBRARY: [Dialect; 2] = [Dialect::Chat, Dialect::OpenAi];

pub struct ModelAccess<'a> {
    pub base_url: &'a str,
    /// The name of the secret that the door adds, or that holds a subscription token.
    pub key: Option<&'a str>,
}

/// Nothing, for a bee that has no model.
pub fn model_access(settings: &BeeSettings) -> Option<ModelAccess<'_>> {
    if let Some(base_url) = &settings.base_url {
        return Some(ModelAccess { base_url, key: settings.key.as_deref() });
    }
    let brain = of(settings).ok()?;
    Some(match settings.login {
        Some(_) => ModelAccess { base_url: brain.login().ok()?.base_url, key: None },
        None => ModelAccess {
            base_url: provider_of_key(settings).unwrap_or(brain.api().base_url),
            key: Some(key_name(settings)?),
        },
    })
}

/// For a program of the bee's own, the provider whose default key the bee names.
fn provider_of_key(settings: &BeeSettings) -> Option<&'static str> {
    let key = settings.key.as_deref().filter(|_| of(settings).is_ok_and(|brain| brain.cli().is_none()))?;
    BrainKind::all().map(|brain| brain.api()).find(|api| api.default_key == Some(key)).map(|api| api.base_url)
}

fn names_its_provider(settings: &BeeSettings) -> bool {
    settings.base_url.is_some() || provider_of_key(settings).is_some()
}

/// Where the door sends a bee's model calls; nowhere, with a login. `secret` reads one from the Coffre.
pub fn provider<K: AsRef<[u8]>>(
    settings: &BeeSettings,
    secret: impl FnOnce(&str) -> Result<K>,
) -> Result<Option<Provider>> {
    check_token_login(settings)?;
    let Some(access) = model_access(settings).filter(|_| !settings.has_login()) else { return Ok(None) };
    let provider = provider_at(settings, access.base_url)?;
    match access.key {
        Some(name) => {
            let key = secret(name)?;
            // An earlier release stored any value, and some servers take any.
            check_key(name, key.as_ref(), Meant::AsAnything)?;
            ensure!(
                !is_login_token(key.as_ref()),
                "`{name}` holds a subscription token, which the door never relays; store it again with `opencomb coffre set {name}`"
            );
            provider.with_key(key.as_ref()).map(Some)
        }
        None => Ok(Some(provider)),
    }
}

/// `name` is the secret that holds `key`.
pub fn check_key(name: &str, key: &[u8], meant: Meant) -> Result<()> {
    pasted_key::check(&String::from_utf8_lossy(key), meant).map_err(|cause| {
        anyhow!("in `{name}`, {cause}; store the key alone with `opencomb coffre set {name}`")
    })
}

/// Whether a secret is some CLI's subscription token, and so no API key.
pub fn is_login_token(secret: &[u8]) -> bool {
    BrainKind::all().filter_map(token_prefix).any(|prefix| secret.starts_with(prefix.as_bytes()))
}

/// The login of a bee whose key is a subscription token.
pub fn token_login<K: AsRef<[u8]>>(
    settings: &BeeSettings,
    secret: impl FnOnce(&str) -> Result<K>,
) -> Result<Option<Login>> {
    let Some(name) = key_name(settings).filter(|_| settings.key_is_login) else { return Ok(None) };
    check_token_login(settings)?;
    Ok(Some(Login { token: str::from_utf8(secret(name)?.as_ref())?.to_owned(), copy: None }))
}

/// Refuses a subscription token to a bee that cannot have one.
pub fn check_token_login(settings: &BeeSettings) -> Result<()> {
    let Some(name) = key_name(settings).filter(|_| settings.key_is_login) else { return Ok(()) };
    let cause = match token_prefix(of(settings)?) {
        None => format!("a {} brain cannot use", settings.brain),
        Some(_) if settings.walls.confidential => {
            "a confidential bee cannot have, since the door would not see its model calls".to_owned()
        }
        Some(_) => return Ok(()),
    };
    bail!(
        "`{name}` is a subscription token: a login, which {cause}; give the bee an API key with `--key NAME`"
    )
}

fn token_prefix(brain: BrainKind) -> Option<&'static str> {
    brain.login().ok()?.token_prefix
}

/// The rules that a login adds, since its model calls are tunnels like any other.
pub fn login_rules(settings: &BeeSettings) -> Result<Option<Rules>> {
    // A token that its brain cannot use opens nothing.
    let usable = settings.has_login() && check_token_login(settings).is_ok();
    let Some(access) = model_access(settings).filter(|_| usable) else { return Ok(None) };
    Ok(Some(Rules {
        allow: vec![provider_at(settings, access.base_url)?.endpoint.into()],
        deny: login_file(settings)?.denied.iter().map(|rule| rule.parse()).collect::<Result<_>>()?,
        ..Rules::default()
    }))
}

/// Reads a bee's mounted login. `forbidden` are the paths that a bee could have written, or must never read.
pub fn mounted_login(settings: &BeeSettings, forbidden: &[PathBuf], now: Timestamp) -> Result<Option<Login>> {
    let Some(home) = &settings.login else { return Ok(None) };
    check_login(settings)?;
    let file = login_file(settings)?;
    let path = home.join(file.path);
    ensure!(
        !program::passes_through(&path, forbidden),
        "{} is inside the ruche or the Coffre; name the HOME in which you logged in",
        path.display()
    );
    file.read(settings.brain.as_str(), &path, now).map(Some)
}

/// Refuses the settings that a bee's brain cannot have, whatever is on the disk. It may wait for a name server.
pub fn check_settings(settings: &BeeSettings) -> Result<()> {
    if let Some(base_url) = &settings.base_url {
        provider_at(settings, base_url)?.check_addresses()?;
    }
    check_login(settings)?;
    let brain = of(settings)?;
    let assumes_a_provider = brain.cli().is_some() || brain == BrainKind::COMMAND;
    ensure!(
        settings.key.is_none() || names_its_provider(settings) || assumes_a_provider,
        "nothing says which provider that key is for; add --base-url URL"
    );
    match brain.unfit_for_confidential() {
        Some(why) if settings.walls.confidential => {
            bail!("a confidential bee cannot be {why}; choose another brain")
        }
        _ => Ok(()),
    }
}

fn check_login(settings: &BeeSettings) -> Result<()> {
    let Some(home) = &settings.login else { return Ok(()) };
    ensure!(
        !settings.walls.confidential,
        "a confidential bee cannot have a mounted login, whose model calls the door does not see; {USE_A_KEY}"
    );
    login_file(settings)?;
    ensure!(settings.key.is_none(), "a bee has a key or a login, not both; pass --key '' or --login ''");
    ensure!(home.is_absolute(), "{} is not a full path; start it with /", home.display());
    Ok(())
}

fn login_file(settings: &BeeSettings) -> Result<LoginFile> {
    of(settings)?.login().map_err(|why| anyhow!("{why}; {USE_A_KEY}"))
}

fn provider_at(settings: &BeeSettings, base_url: &str) -> Result<Provider> {
    let brain = of(settings)?;
    let api = brain.api();
    // A call in another dialect is a sign that the key is not for the provider that was only assumed.
    let others = if brain.cli().is_none() && names_its_provider(settings) { &ANY_LIBRARY[..] } else { &[] };
    // With a login, model calls are tunnels that the door does not dial by these rules.
    let provider = match settings.walls.plain_http && !settings.has_login() {
        true => Provider::maybe_in_the_clear(base_url, api.dialect)?,
        false => Provider::at(base_url, api.dialect)?,
    };
    Ok(provider.with_noise(api.noise).also_speaking(others))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_program_sends_a_default_key_to_that_keys_own_provider() {
        let apis = || BrainKind::all().map(|brain| brain.api()).filter(|api| api.default_key.is_some());
        for brain in BrainKind::all().filter(|brain| brain.cli().is_none()) {
            let with_key =
                |key: &str| BeeSettings { key: Some(key.into()), ..BeeSettings::new(brain.into()) };
            for api in apis() {
                let settings = with_key(api.default_key.unwrap());
                assert_eq!(model_access(&settings).unwrap().base_url, api.base_url);
                check_settings(&settings).unwrap();
            }
            assert_eq!(check_settings(&with_key("other")).is_ok(), brain == BrainKind::COMMAND);
        }
    }
}
