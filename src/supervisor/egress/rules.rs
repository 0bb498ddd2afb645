//! A bee's settings, as rules for its door.

use anyhow::Result;

use crate::base::name::Name;
use crate::brain;
use crate::model::ids::CycleId;
use crate::propolis::proxy::{Bound, Endpoint, Rule, Rules, Ruling};
use crate::protocol::{Bee, BeeSettings};
use crate::ruche::Ruche;

/// All that it may reach, within the Guard's bound.
pub fn of_bee(ruche: &Ruche, bee: &Bee) -> Result<Rules> {
    Ok(Rules {
        bound: bound(ruche, bee.settings.walls.confidential, bee.teinte.is_public())?,
        ..own_rules(&bee.settings)?
    })
}

pub fn of_work(ruche: &Ruche, settings: &BeeSettings, confidential: bool, tinted: bool) -> Result<Rules> {
    let bound = bound(ruche, confidential || settings.walls.confidential, tinted)?;
    // The provider of a login, and the MCP servers, are for the brain alone.
    let mut settings = BeeSettings { login: None, key_is_login: false, ..settings.clone() };
    settings.walls.mcp.clear();
    Ok(Rules { bound, ..own_rules(&settings)? })
}

/// Nothing, but for the provider of a mounted login.
pub fn model_only(settings: &BeeSettings) -> Result<Rules> {
    Ok(brain::login_rules(settings)?.unwrap_or(Rules { deny: vec![Rule::EVERYTHING], ..Rules::default() }))
}

pub fn request_host(
    ruche: &Ruche,
    bee: &Name,
    host: &Endpoint,
    address_of: Option<&str>,
    cycle: Option<CycleId>,
) -> Result<()> {
    // A rule may have come in between.
    match own_rules(&ruche.bees().get(bee)?.settings)?.judge(host) {
        Ruling::Unknown => ruche.host_requests().add(bee, host, address_of, cycle),
        _ => Ok(()),
    }
}

fn own_rules(settings: &BeeSettings) -> Result<Rules> {
    let parsed = |rules: &[String]| rules.iter().map(|rule| rule.parse()).collect::<Result<Vec<_>>>();
    let mut allow = parsed(&settings.allow)?;
    for name in &settings.walls.presets {
        allow.extend(brain::preset(name)?);
    }
    allow.extend(brain::mcp_rules(&settings.walls));
    let mut deny = parsed(&settings.walls.deny)?;
    if let Some(login) = brain::login_rules(settings)? {
        allow.extend(login.allow);
        deny.extend(login.deny);
    }
    Ok(Rules { allow, deny, bound: None })
}

/// What bounds a confidential bee's egress, whatever its own rules allow.
fn bound(ruche: &Ruche, confidential: bool, tinted: bool) -> Result<Option<Bound>> {
    Ok(match (confidential, tinted) {
        (false, _) => None,
        (true, true) => {
            Some(Bound { within: Vec::new(), reason: "this confidential bee has read outside text" })
        }
        // It could answer an order on the very connection that brought it.
        (true, false) => Some(Bound {
            within: ruche.teintes().trusted_rules()?,
            reason: "a confidential bee reaches only the hosts of `opencomb teinte trust`",
        }),
    })
}
