//! Which Coffre secrets a bee's door may send, and which it never may: a model's key would bypass the budget, and a
//! project's token the merge queue.

use anyhow::{Context, Result, bail};
use memchr::memmem;

use crate::base::name::Name;
use crate::brain::{self, BrainKind};
use crate::model::sceau;
use crate::propolis::proxy::{Dialect, Endpoint, Grant, Provider, SecretRule};
use crate::protocol::{Bee, BeeSettings};
use crate::ruche::Ruche;

/// A shorter key could be part of another value by chance.
const SHORTEST_PART: usize = 16;

/// Who names which secret.
#[derive(Clone)]
pub struct SecretUses {
    bees: Vec<(Name, BeeSettings)>,
    /// Each project's token.
    tokens: Vec<(Name, String)>,
}

/// A `--secret` that may not be one.
#[derive(PartialEq)]
pub struct Clash {
    bee: Name,
    secret: String,
    reason: String,
}

impl SecretUses {
    pub fn of(ruche: &Ruche) -> Result<Self> {
        let projects = ruche.projects().list()?.into_iter();
        Ok(Self {
            bees: ruche.bees().list()?.into_iter().map(|bee| (bee.name, bee.settings)).collect(),
            tokens: projects.filter_map(|project| Some((project.name, project.settings.key?))).collect(),
        })
    }

    /// Such as `bee scribe` and `project app`.
    pub fn users(&self, secret: &str) -> Vec<String> {
        let names = |settings: &BeeSettings| {
            brain::model_access(settings).is_some_and(|access| access.key == Some(secret))
                || rules(settings).any(|rule| rule.name == secret)
        };
        let bees =
            self.bees.iter().filter(|(_, settings)| names(settings)).map(|(bee, _)| format!("bee {bee}"));
        let projects = self.tokens.iter().filter(|(_, token)| token == secret);
        bees.chain(projects.map(|(project, _)| format!("project {project}"))).collect()
    }

    pub fn clashes(&self, ruche: &Ruche) -> Vec<Clash> {
        let clashes = |(bee, settings): &(Name, BeeSettings)| {
            let clash = |rule: SecretRule| {
                Some(Clash { bee: bee.clone(), reason: self.objection(ruche, &rule)?, secret: rule.name })
            };
            rules(settings).filter_map(clash).collect::<Vec<_>>()
        };
        self.bees.iter().flat_map(clashes).collect()
    }

    /// Those that were there `before` pass, so that one fault can be mended while another remains.
    pub fn require_no_new_clash(&self, ruche: &Ruche, before: &[Clash]) -> Result<()> {
        match self.clashes(ruche).into_iter().find(|clash| !before.contains(clash)) {
            Some(clash) => Err(clash.into_error()),
            None => Ok(()),
        }
    }

    fn objection(&self, ruche: &Ruche, rule: &SecretRule) -> Option<String> {
        let budget = "which would bypass the budget";
        let defaults = || BrainKind::all().filter_map(|brain| brain.api().default_key);
        if defaults().any(|key| rule.variable() == format!("{}_API_KEY", key.to_uppercase())) {
            return Some(format!("would be in {}, as a model's key, {budget}", rule.variable()));
        }
        if self.is_a_provider(&rule.endpoint) {
            return Some(format!("would go to {}, a model's provider, {budget}", rule.endpoint));
        }
        let keys = self.bees.iter().filter_map(|(bee, settings)| {
            Some((brain::key_name(settings)?, format!("the model's key of {bee}, {budget}")))
        });
        let tokens = self.tokens.iter().map(|(project, token)| {
            (
                &**token,
                format!("the forge token of the project {project}, which would bypass the merge queue"),
            )
        });
        let value = ruche.secrets().get(&rule.name).ok();
        if value.as_ref().is_some_and(|value| brain::is_login_token(value)) {
            return Some("is a subscription token, which the door never relays".to_owned());
        }
        let holds = |name: &str| {
            value.as_ref().is_some_and(|value| {
                ruche.secrets().get(name).is_ok_and(|kept| {
                    *value == kept || (kept.len() >= SHORTEST_PART && memmem::find(value, &kept).is_some())
                })
            })
        };
        let defaults = defaults().map(|key| (key, format!("a model's key, {budget}")));
        keys.chain(tokens).chain(defaults).find_map(|(name, what)| match name == rule.name {
            true => Some(format!("is {what}")),
            false => holds(name).then(|| format!("holds the same value as `{name}`, {what}")),
        })
    }

    fn is_a_provider(&self, host: &Endpoint) -> bool {
        let named = self.bees.iter().filter_map(|(_, settings)| settings.base_url.as_deref());
        let mut all = named.chain(BrainKind::all().map(|brain| brain.api().base_url));
        BrainKind::all().any(|brain| brain.api().hosts.contains(&&*host.to_string()))
            || all
                .any(|url| Provider::at(url, Dialect::Chat).is_ok_and(|provider| provider.endpoint == *host))
    }

    fn grant(&self, ruche: &Ruche, bee: &Name, rule: SecretRule) -> Result<Grant> {
        if let Some(reason) = self.objection(ruche, &rule) {
            return Err(Clash { bee: bee.clone(), secret: rule.name, reason }.into_error());
        }
        let value = ruche.secrets().get(&rule.name).with_context(|| format!("{bee} has --secret {rule}"))?;
        // The same in every cycle, and after a restore, since a bee may have saved it in a tool's settings.
        let seed = format!("{}\n{bee}\n{}", ruche.id, rule.name);
        Ok(Grant { placeholder: format!("opencomb_secret_{}", &sceau::sha256(&seed)[..32]), rule, value })
    }
}

impl Clash {
    fn into_error(self) -> anyhow::Error {
        let Self { bee, secret, reason } = self;
        anyhow::anyhow!(
            "{bee} may not have `{secret}` as a --secret: it {reason}; give the bee a credential of its own, \
             under another name, and take this one away with --drop-secret if it has it"
        )
    }
}

/// Before a bee's settings are saved.
pub fn check_bee(ruche: &Ruche, name: &Name, settings: &BeeSettings) -> Result<()> {
    let mut uses = SecretUses::of(ruche)?;
    let before = uses.clashes(ruche);
    let old = uses.bees.iter().position(|(bee, _)| bee == name).map(|at| uses.bees.remove(at).1);
    uses.bees.push((name.clone(), settings.clone()));
    uses.require_no_new_clash(ruche, &before)?;
    let stored = ruche.secrets().names()?;
    for SecretRule { name, .. } in rules(settings) {
        if stored.iter().all(|(known, _)| *known != name)
            && old.iter().flat_map(rules).all(|old| old.name != name)
        {
            // It may be a key, typed in place of its name.
            bail!(
                "a --secret names no secret of the Coffre; store it first with `opencomb coffre set NAME`, or see `opencomb coffre list`"
            );
        }
    }
    Ok(())
}

/// Before a project's settings are saved, or its token is used.
pub fn check_project(ruche: &Ruche, name: &Name, token: Option<&str>) -> Result<()> {
    let mut uses = SecretUses::of(ruche)?;
    let before = uses.clashes(ruche);
    uses.tokens.extend(token.map(|token| (name.clone(), token.to_owned())));
    uses.require_no_new_clash(ruche, &before)
}

/// One for each of the bee's rules: what its door may send, or why not.
pub fn grants(ruche: &Ruche, bee: &Bee) -> Result<Vec<Result<Grant>>> {
    let rules = &bee.settings.walls.secrets;
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let uses = SecretUses::of(ruche)?;
    Ok(rules.iter().map(|rule| uses.grant(ruche, &bee.name, rule.parse()?)).collect())
}

/// Fails unless the bee may have every one of them.
pub fn all_grants(ruche: &Ruche, bee: &Bee) -> Result<Vec<Grant>> {
    grants(ruche, bee)?.into_iter().collect()
}

/// What the bee is told of them.
pub fn in_words(settings: &BeeSettings) -> Option<String> {
    let lines: String =
        rules(settings).map(|rule| format!("\n- {}, for {}", rule.variable(), rule.scope())).collect();
    (!lines.is_empty()).then(|| {
        format!(
            "These variables hold placeholders for secrets. Use each as you would the secret, in a request header or a \
             Basic login: the real value is put in on the way to its address, and nowhere else.\n{lines}"
        )
    })
}

pub(super) fn rules(settings: &BeeSettings) -> impl Iterator<Item = SecretRule> {
    settings.walls.secrets.iter().filter_map(|rule| rule.parse().ok())
}
