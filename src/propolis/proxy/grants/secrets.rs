//! The secrets of one door, as they stand now. Only the supervisor changes them, which it may do while the cycle runs.
//! Its hosts and placeholders are fixed when the door opens, as the enclos's authority and variables are.

use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use tokio::sync::watch;
use zeroize::Zeroizing;

use super::authority::Authority;
use super::rule::SecretRule;
use crate::propolis::door_access::Placeholders;
use crate::propolis::proxy::endpoint::Endpoint;
use crate::propolis::proxy::rules::{Rules, Ruling};

/// One rule, with its secret's value. It has no `Debug`, so that no log can show that.
#[derive(Clone)]
pub struct Grant {
    pub rule: SecretRule,
    pub placeholder: String,
    pub value: Zeroizing<Vec<u8>>,
}

pub struct Secrets {
    pub placeholders: Arc<Placeholders>,
    pub(in crate::propolis::proxy) authority: Authority,
    pub(in crate::propolis::proxy) current: watch::Sender<Current>,
}

#[derive(Default)]
pub(in crate::propolis::proxy) struct Current {
    grants: Vec<Grant>,
    /// What the bee may reach without its secrets.
    others: Rules,
}

impl Secrets {
    /// It grants nothing until the first `update`.
    pub fn new(grants: &[Grant], now: Timestamp) -> Result<Self> {
        let (mut hosts, mut variables) = (Vec::new(), Vec::new());
        for Grant { rule, placeholder, .. } in grants {
            if !hosts.contains(&rule.endpoint) {
                hosts.push(rule.endpoint.clone());
            }
            variables.push((rule.variable(), placeholder.clone()));
        }
        variables.sort();
        variables.dedup();
        let authority = Authority::new(&hosts, now)?;
        let placeholders = Arc::new(Placeholders { variables, authority: authority.certificate.clone() });
        Ok(Self { placeholders, authority, current: watch::Sender::default() })
    }

    /// Gives back `rules`, with the hosts of these secrets allowed.
    pub fn update(&self, mut grants: Vec<Grant>, mut rules: Rules) -> Rules {
        grants.retain(|grant| {
            self.authority.server(&grant.rule.endpoint).is_some()
                && self.placeholders.variables.iter().any(|(_, known)| *known == grant.placeholder)
        });
        let others = rules.clone();
        rules.allow.extend(grants.iter().map(|grant| grant.rule.endpoint.clone().into()));
        self.current.send_replace(Current { grants, others });
        rules
    }

    /// Whether the door opens TLS for this host.
    pub fn go_to(&self, host: &Endpoint) -> bool {
        self.current.borrow().grants_at(host).next().is_some()
    }

    /// Whether nothing but a secret lets the bee reach this host.
    pub fn alone_allow(&self, host: &Endpoint) -> bool {
        self.go_to(host) && !self.current.borrow().allows_anyway(host)
    }
}

impl Current {
    pub fn grants_at(&self, host: &Endpoint) -> impl Iterator<Item = &Grant> {
        self.grants.iter().filter(move |grant| grant.rule.endpoint == *host)
    }

    pub fn allows_anyway(&self, host: &Endpoint) -> bool {
        self.others.judge(host) == Ruling::Allowed
    }
}
