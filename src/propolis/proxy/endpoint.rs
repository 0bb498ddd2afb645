//! Hosts, ports and addresses, each in one spelling.
//! It never looks a name up.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::str::FromStr;

use anyhow::{Context, Error, Result};

use crate::base::text;

/// A host and a port in their one canonical spelling, so that equal means the same place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub host: String,
    pub port: u16,
}

impl Endpoint {
    pub(super) fn new(host: &str, port: u16) -> Option<Self> {
        (port != 0).then_some(Self { host: canonical_host(host)?, port })
    }

    pub(super) fn address(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }

    pub fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.address().is_some_and(|address| address.is_loopback())
    }

    /// As far as its spelling shows: any other name may still resolve to a private address.
    pub fn is_private(&self) -> bool {
        self.is_loopback() || self.address().is_some_and(|address| !is_public(address))
    }
}

impl From<SocketAddr> for Endpoint {
    fn from(address: SocketAddr) -> Self {
        Self { host: address.ip().to_canonical().to_string(), port: address.port() }
    }
}

impl FromStr for Endpoint {
    type Err = Error;

    fn from_str(place: &str) -> Result<Self> {
        let parsed = place.rsplit_once(':').and_then(|(host, port)| Self::new(host, port.parse().ok()?));
        parsed.with_context(|| format!("`{}` is not HOST:PORT", text::shorten(place, 80)))
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", bracketed(&self.host), self.port)
    }
}

pub(super) fn bracketed(host: &str) -> String {
    if host.contains(':') { format!("[{host}]") } else { host.to_owned() }
}

pub(super) fn canonical_host(host: &str) -> Option<String> {
    if let Some(literal) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return Some(IpAddr::V6(literal.parse().ok()?).to_canonical().to_string());
    }
    let name = host.strip_suffix('.').unwrap_or(host).to_ascii_lowercase();
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    let valid = name.split('.').all(|label| !label.is_empty() && label.bytes().all(allowed));
    // A resolver reads `2130706433` and `0x7f.1` as addresses, which a person deciding on them would not.
    let last = name.rsplit('.').next()?;
    let numeric = last.starts_with("0x") || last.bytes().all(|byte| byte.is_ascii_digit());
    (valid && name.len() <= 253 && (!numeric || name.parse::<Ipv4Addr>().is_ok())).then_some(name)
}

pub(super) fn is_public(address: IpAddr) -> bool {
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

    fn endpoint(place: &str) -> Endpoint {
        place.parse().unwrap()
    }

    #[test]
    fn spellings_of_one_place_are_equal_and_ports_are_not() {
        assert_eq!(endpoint("Files.EXAMPLE.:443"), endpoint("files.example:443"));
        assert_eq!(endpoint("[::ffff:127.0.0.1]:80"), endpoint("127.0.0.1:80"));
        assert_eq!(endpoint("[0:0::1]:80").to_string(), "[::1]:80");
        assert_ne!(endpoint("files.example:443"), endpoint("files.example:22"));
    }

    #[test]
    fn an_address_has_no_second_spelling() {
        for disguised in ["2130706433:80", "0x7f.1:80", "127.1:80", "0177.0.0.1:80", "127.0.0.0x1:80"] {
            assert!(disguised.parse::<Endpoint>().is_err(), "{disguised}");
        }
    }
}
