//! The hosts that `NO_PROXY` has reached directly.

use std::net::IpAddr;

use hyper::Uri;
use hyper_util::client::proxy::matcher::Matcher;

use crate::propolis::proxy::endpoint::{Endpoint, canonical_host};

#[derive(Default)]
pub(super) struct NoProxy {
    entries: Vec<Entry>,
    /// The entries as they were written, but for those that are ignored.
    pub understood: Vec<String>,
    /// Other programs ignore them too, so they are common, and the host still goes through the proxy.
    pub ignored: Vec<String>,
}

struct Entry {
    /// Nothing means every host.
    hosts: Option<Matcher>,
    port: Option<u16>,
}

impl NoProxy {
    pub fn parse(list: &str) -> Self {
        let mut parsed = Self::default();
        for word in list.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty()) {
            let entry = Entry::parse(word);
            if entry.is_some() { &mut parsed.understood } else { &mut parsed.ignored }.push(word.to_owned());
            parsed.entries.extend(entry);
        }
        parsed
    }

    pub fn covers(&self, endpoint: &Endpoint) -> bool {
        let Ok(uri) = format!("https://{endpoint}/").parse::<Uri>() else { return false };
        self.entries.iter().any(|Entry { hosts, port }| {
            port.is_none_or(|port| port == endpoint.port)
                && hosts.as_ref().is_none_or(|hosts| hosts.intercept(&uri).is_none())
        })
    }
}

impl Entry {
    /// The library's matcher knows suffixes and networks, but no port, no `*.` and no error.
    fn parse(word: &str) -> Option<Self> {
        let is_addresses = |text: &str| {
            let (address, bits) = text.split_once('/').unwrap_or((text, "0"));
            let most = |address: IpAddr| if address.is_ipv4() { 32 } else { 128 };
            address
                .parse()
                .ok()
                .map(most)
                .zip(bits.parse::<u8>().ok())
                .is_some_and(|(most, bits)| bits <= most)
        };
        let (host, port) = match word.rsplit_once(':') {
            Some((host, port)) if !is_addresses(word) && !word.ends_with(']') => {
                (host, Some(port.parse().ok()?))
            }
            _ => (word, None),
        };
        let hosts = match host {
            "*" => None,
            _ if is_addresses(host) => Some(host.to_owned()),
            _ => Some(canonical_host(host.trim_start_matches(['*', '.']))?),
        };
        Some(Self { hosts: hosts.map(|hosts| Matcher::builder().https("proxy").no(hosts).build()), port })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(list: &str, place: &str) -> bool {
        NoProxy::parse(list).covers(&place.parse().unwrap())
    }

    #[test]
    fn it_takes_suffixes_ports_addresses_networks_and_a_star() {
        for (list, direct, proxied) in [
            ("corp.example", "git.corp.example:443", "mycorp.example:443"),
            (".corp.example", "corp.example:443", "corp.example.org:443"),
            ("a.test, *.CORP.example. b.test", "git.corp.example:22", "c.test:22"),
            ("corp.example:8443", "git.corp.example:8443", "git.corp.example:443"),
            ("10.0.0.0/8", "10.1.2.3:443", "11.1.2.3:443"),
            ("10.0.0.5:80", "10.0.0.5:80", "10.0.0.5:81"),
            ("fd00::/8", "[fd00::5]:443", "[fe00::5]:443"),
            ("fd00::5", "[fd00::5]:443", "[fd00::6]:443"),
            ("[fd00::5]", "[fd00::5]:443", "[fd00::6]:443"),
            ("[fd00::5]:80", "[fd00::5]:80", "[fd00::5]:443"),
            ("*:22", "203.0.113.7:22", "203.0.113.7:443"),
        ] {
            assert!(covers(list, direct) && !covers(list, proxied), "{list}");
        }
        assert!(covers("*", "203.0.113.7:443") && covers("a.test,*", "b.test:1") && !covers("", "b.test:1"));
    }

    #[test]
    fn an_entry_that_means_nothing_is_named_and_the_others_hold() {
        let list = NoProxy::parse("10.*,<local>,a.test,10.0.0.0/33,b.test:web,,");
        assert_eq!(list.ignored, ["10.*", "<local>", "10.0.0.0/33", "b.test:web"]);
        assert!(list.covers(&"a.test:443".parse().unwrap()));
    }
}
