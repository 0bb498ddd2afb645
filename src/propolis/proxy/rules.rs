//! Which `host:port` a bee may reach, and at which addresses.
//! It never looks a name up, or opens a connection.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use anyhow::{Context, Error, Result};

use super::endpoint::{Endpoint, bracketed, canonical_host, is_public};
use crate::base::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    hosts: Hosts,
    /// Nothing means every port.
    port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Hosts {
    Any,
    /// Every name under this one, at any depth, but not the name itself.
    Under(String),
    One(String),
}

impl Rule {
    pub const EVERYTHING: Self = Self { hosts: Hosts::Any, port: None };

    pub fn covers(&self, endpoint: &Endpoint) -> bool {
        let host = match &self.hosts {
            Hosts::Any => true,
            Hosts::Under(parent) => {
                endpoint.host.strip_suffix(parent).is_some_and(|rest| rest.ends_with('.'))
            }
            Hosts::One(host) => *host == endpoint.host,
        };
        host && self.port.is_none_or(|port| port == endpoint.port)
    }

    fn names(&self, host: &str) -> bool {
        matches!(&self.hosts, Hosts::One(named) if named == host)
    }

    fn parse(rule: &str) -> Option<Self> {
        let (host, port) = rule.trim().rsplit_once(':')?;
        let port = if port == "*" { None } else { Some(port.parse().ok().filter(|port| *port != 0)?) };
        let hosts = match host.strip_prefix("*.") {
            Some(parent) => {
                Hosts::Under(canonical_host(parent).filter(|name| name.parse::<IpAddr>().is_err())?)
            }
            None if host == "*" => Hosts::Any,
            None => Hosts::One(canonical_host(host)?),
        };
        Some(Self { hosts, port })
    }
}

impl From<Endpoint> for Rule {
    fn from(Endpoint { host, port }: Endpoint) -> Self {
        Self { hosts: Hosts::One(host), port: Some(port) }
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(rule: &str) -> Result<Self> {
        Self::parse(rule).with_context(|| {
            format!(
                "`{}` is not HOST:PORT; write an ASCII host and its port, such as `github.com:443`, \
                 `*.example.com:443` or `example.com:*`",
                text::shorten(rule, 80)
            )
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.hosts {
            Hosts::Any => write!(out, "*:")?,
            Hosts::Under(parent) => write!(out, "*.{parent}:")?,
            Hosts::One(host) => write!(out, "{}:", bracketed(host))?,
        }
        match self.port {
            Some(port) => write!(out, "{port}"),
            None => write!(out, "*"),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub allow: Vec<Rule>,
    pub deny: Vec<Rule>,
    pub bound: Option<Bound>,
}

/// A bound that no allow rule, and no decision on a request, can widen.
#[derive(Clone, Debug)]
pub struct Bound {
    pub within: Vec<Rule>,
    pub reason: &'static str,
}

#[derive(Debug, PartialEq)]
pub enum Ruling {
    Allowed,
    Denied(Rule),
    OutsideBound(&'static str),
    Unknown,
}

impl Rules {
    pub fn allowing(allow: Vec<Rule>) -> Self {
        Self { allow, ..Self::default() }
    }

    /// A deny wins, however narrow the allow beside it.
    pub fn judge(&self, endpoint: &Endpoint) -> Ruling {
        if let Some(rule) = self.deny.iter().find(|rule| rule.covers(endpoint)) {
            return Ruling::Denied(rule.clone());
        }
        if let Some(bound) =
            self.bound.as_ref().filter(|bound| !bound.within.iter().any(|rule| rule.covers(endpoint)))
        {
            return Ruling::OutsideBound(bound.reason);
        }
        let allowed = match endpoint.address() {
            Some(address) if !is_public(address) => self.names(endpoint),
            _ => self.allow.iter().any(|rule| rule.covers(endpoint)),
        };
        if allowed { Ruling::Allowed } else { Ruling::Unknown }
    }

    /// Why an allowed name may not be dialled at this address. Whoever controls a name can point it
    /// at this host or its neighbours, so those need a rule of their own, which a wildcard is not.
    pub(super) fn objection(&self, address: SocketAddr) -> Option<String> {
        let place = Endpoint::from(address);
        if let Some(rule) = self.deny.iter().find(|rule| rule.covers(&place)) {
            return Some(format!("it resolves to {place}, which the rule {rule} denies"));
        }
        (!is_public(address.ip()) && !self.names(&place)).then(|| {
            format!("it resolves to the private address {place}, which needs an allow rule of its own")
        })
    }

    /// Like `objection`, for a name whose address may be known only to an upstream proxy.
    pub(super) fn objection_at(&self, endpoint: &Endpoint, address: Option<SocketAddr>) -> Option<String> {
        let unchecked = "this host cannot resolve it, so its address cannot be checked, and the upstream proxy is asked \
                         only for a host that a rule names exactly";
        address.map_or_else(|| (!self.names(endpoint)).then(|| unchecked.to_owned()), |at| self.objection(at))
    }

    /// Inside an enclos, loopback is the bee's own, unless a rule opens one of the host's ports under that name.
    pub fn own_hosts(&self) -> Vec<&'static str> {
        ["localhost", "127.0.0.1"].into_iter().filter(|host| !self.spells_out(host)).collect()
    }

    /// Whether an allow rule has this very host, on whatever port.
    pub(super) fn spells_out(&self, host: &str) -> bool {
        self.allow.iter().any(|rule| rule.names(host))
    }

    /// Whether an allow rule covers it with no wildcard in its host.
    pub(super) fn names(&self, place: &Endpoint) -> bool {
        self.allow.iter().any(|rule| rule.names(&place.host) && rule.covers(place))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rules(allow: &[&str], deny: &[&str]) -> Rules {
        let parsed = |rules: &[&str]| rules.iter().map(|rule| rule.parse().unwrap()).collect();
        Rules { allow: parsed(allow), deny: parsed(deny), bound: None }
    }

    fn allows(rules: &Rules, place: &str) -> bool {
        rules.judge(&place.parse().unwrap()) == Ruling::Allowed
    }

    #[test]
    fn a_rule_is_a_host_and_a_port_and_a_star_is_a_whole_label() {
        let malformed =
            ["a.example", "a.example:0", ":1", "a..b:1", "https://a.example:443", "é.fr:1", "a@b:1"];
        for bad in
            malformed.into_iter().chain(["*a.b:1", "a.*.b:1", "*.*.b:1", "*.10.0.0.1:1", "10.*:1", "*"])
        {
            assert!(bad.parse::<Rule>().is_err(), "{bad}");
        }
        assert_eq!(" *.Files.EXAMPLE.:* ".parse::<Rule>().unwrap().to_string(), "*.files.example:*");
    }

    #[test]
    fn a_wildcard_covers_the_names_under_it_and_no_look_alike() {
        let rules = rules(&["*.files.example:443", "git.example:*"], &[]);
        for place in ["a.files.example:443", "a.b.FILES.example.:443", "git.example:22"] {
            assert!(allows(&rules, place), "{place}");
        }
        for place in
            ["files.example:443", "myfiles.example:443", "a.files.example.b:443", "a.files.example:80"]
        {
            assert!(!allows(&rules, place), "{place}");
        }
    }

    #[test]
    fn an_inner_address_needs_its_own_rule() {
        let inner =
            ["127.0.0.1", "10.1.2.3", "169.254.1.1", "100.64.0.1", "0.0.0.0", "::1", "fd00::1", "fe80::1"];
        let open = rules(&["*:*"], &[]);
        for address in inner.into_iter().chain(["::ffff:192.168.0.1", "64:ff9b::a00:1", "2002:7f00:1::"]) {
            let address = SocketAddr::new(address.parse().unwrap(), 443);
            assert!(open.objection(address).is_some() && !allows(&open, &address.to_string()), "{address}");
            let named = rules(&[&address.to_string()], &[]);
            assert!(named.objection(address).is_none() && allows(&named, &address.to_string()), "{address}");
            assert!(named.objection(SocketAddr::new(address.ip(), 22)).is_some(), "{address}");
        }
        for address in ["203.0.113.7:443", "[2001:db8::7]:443"] {
            assert_eq!(Rules::default().objection(address.parse().unwrap()), None);
        }
    }

    #[test]
    fn a_denied_address_is_denied_under_any_name() {
        let objection = rules(&["*:*"], &["203.0.113.7:*"]).objection("203.0.113.7:443".parse().unwrap());
        assert!(objection.unwrap().contains("203.0.113.7:*"));
    }

    #[test]
    fn a_loopback_rule_sends_that_name_to_the_proxy() {
        assert_eq!(rules(&["*:*"], &[]).own_hosts(), ["localhost", "127.0.0.1"]);
        assert_eq!(rules(&["127.0.0.1:8000"], &[]).own_hosts(), ["localhost"]);
    }

    const RULE: &str = r"(\*|(\*\.)?[ab](\.[ab]){0,2}):[12*]";

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_deny_wins_in_every_spelling(allow in RULE, deny in RULE, host in r"[ab](\.[ab]){0,3}", port in 1..3u16) {
            let place = format!("{host}:{port}");
            let expected = allows(&rules(&[&allow], &[]), &place) && !allows(&rules(&[&deny], &[]), &place);
            for spelling in [place, format!("{}.:{port}", host.to_uppercase())] {
                prop_assert_eq!(allows(&rules(&[&allow], &[&deny]), &spelling), expected);
            }
        }

        #[test]
        fn a_rule_reads_back_as_it_prints(text in r"[a-c0-9*.:\[\]]{0,8}:[0-9*]{1,2}") {
            if let Ok(rule) = text.parse::<Rule>() {
                prop_assert_eq!(rule.to_string().parse::<Rule>().unwrap(), rule);
            }
        }
    }
}
