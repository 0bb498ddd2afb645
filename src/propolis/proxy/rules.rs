//! Which `host:port` a bee may reach, and at which addresses. Pure functions.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::str::FromStr;

use anyhow::{Context, Error, Result};

use crate::text;

/// A host and a port in their one canonical spelling, so that equal means the same place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub host: String,
    pub port: u16,
}

impl Endpoint {
    pub(super) fn new(host: &str, port: u16) -> Option<Self> {
        let host = match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(literal) => IpAddr::V6(literal.parse().ok()?).to_canonical().to_string(),
            None => {
                let name = host.strip_suffix('.').unwrap_or(host).to_ascii_lowercase();
                let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
                let valid = name.split('.').all(|label| !label.is_empty() && label.bytes().all(allowed));
                (valid && name.len() <= 253).then_some(name)?
            }
        };
        (port != 0).then_some(Self { host, port })
    }

    pub(super) fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    }
}

impl From<SocketAddr> for Endpoint {
    fn from(address: SocketAddr) -> Self {
        Self { host: address.ip().to_canonical().to_string(), port: address.port() }
    }
}

impl FromStr for Endpoint {
    type Err = Error;

    fn from_str(rule: &str) -> Result<Self> {
        let parsed =
            rule.trim().rsplit_once(':').and_then(|(host, port)| Self::new(host, port.parse().ok()?));
        parsed.with_context(|| {
            let rule = text::shorten(rule, 80);
            format!("`{rule}` is not HOST:PORT; write one ASCII host and its port, such as `github.com:443`")
        })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(out, "[{host}]:{port}") } else { write!(out, "{host}:{port}") }
    }
}

/// Inside an enclos, loopback is the bee's own, unless a rule opens one of the host's ports under that name.
pub fn own_hosts(allow: &[Endpoint]) -> Vec<&'static str> {
    ["localhost", "127.0.0.1"].into_iter().filter(|own| allow.iter().all(|rule| rule.host != *own)).collect()
}

/// Whoever controls a name can point it at this host or its neighbours, so those need a rule of their own.
pub(super) fn may_dial(allow: &[Endpoint], address: SocketAddr) -> bool {
    is_public(address.ip()) || allow.contains(&address.into())
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let special = matches!(
                v4.octets(),
                [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
            );
            !(special || v4.is_private() || v4.is_loopback() || v4.is_link_local())
        }
        IpAddr::V6(v6) => match v6.segments() {
            // NAT64 and 6to4 carry an IPv4 address, which decides.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [first, ..] => first & 0xe000 == 0x2000,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(rule: &str) -> Endpoint {
        rule.parse().unwrap()
    }

    #[test]
    fn spellings_of_one_place_are_equal_and_ports_are_not() {
        assert_eq!(endpoint("Files.EXAMPLE.:443"), endpoint("files.example:443"));
        assert_eq!(endpoint("[::ffff:127.0.0.1]:80"), endpoint("127.0.0.1:80"));
        assert_eq!(endpoint("[0:0::1]:80").to_string(), "[::1]:80");
        assert_ne!(endpoint("files.example:443"), endpoint("files.example:22"));
    }

    #[test]
    fn a_rule_is_exactly_a_host_and_a_port() {
        for bad in
            ["a.example", "a.example:0", ":1", "a..b:1", "https://a.example:443", "*.a:1", "é.fr:1", "a@b:1"]
        {
            assert!(bad.parse::<Endpoint>().is_err(), "{bad}");
        }
    }

    #[test]
    fn an_inner_address_needs_its_own_rule() {
        let inner =
            ["127.0.0.1", "10.1.2.3", "169.254.1.1", "100.64.0.1", "0.0.0.0", "::1", "fd00::1", "fe80::1"];
        for address in inner.into_iter().chain(["::ffff:192.168.0.1", "64:ff9b::a00:1", "2002:7f00:1::"]) {
            let address = SocketAddr::new(address.parse().unwrap(), 443);
            assert!(!may_dial(&[endpoint("files.example:443")], address), "{address}");
            assert!(may_dial(&[address.into()], address), "{address}");
        }
        assert!(may_dial(&[], "203.0.113.7:443".parse().unwrap()));
        assert!(may_dial(&[], "[2001:db8::7]:443".parse().unwrap()));
    }

    #[test]
    fn a_loopback_rule_sends_that_name_to_the_proxy() {
        assert_eq!(own_hosts(&[]), ["localhost", "127.0.0.1"]);
        assert_eq!(own_hosts(&[endpoint("127.0.0.1:8000")]), ["localhost"]);
    }
}
