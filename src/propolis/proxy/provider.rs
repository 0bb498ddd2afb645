//! Where a bee's model calls go, and the key that the door adds to them.
//! A key is never sent in the clear beyond this host, unless the operatrice has chosen that for a private network.

use std::net::{SocketAddr, ToSocketAddrs};

use anyhow::{Context, Result, bail, ensure};
use hyper::Uri;
use hyper::header::HeaderValue;

use super::dialect::{Dialect, ToolNoise};
use super::endpoint::{Endpoint, is_public};

#[derive(Clone)]
pub struct Provider {
    pub endpoint: Endpoint,
    pub(super) dialect: Dialect,
    /// Those that a bee's calls may also be in.
    others: &'static [Dialect],
    pub(super) noise: ToolNoise,
    pub(super) authority: String,
    prefix: String,
    pub(super) tls: bool,
    pub(super) key: Option<HeaderValue>,
}

impl Provider {
    pub fn at(base_url: &str, dialect: Dialect) -> Result<Self> {
        let provider = Self::maybe_in_the_clear(base_url, dialect)?;
        ensure!(
            provider.tls || provider.endpoint.is_loopback(),
            "`{base_url}` would send prompts and keys in the clear; use https, or pass --plain-http for a model on a private network"
        );
        Ok(provider)
    }

    /// As `at`, but plain HTTP may also go to a private address.
    pub fn maybe_in_the_clear(base_url: &str, dialect: Dialect) -> Result<Self> {
        let malformed = || format!("`{base_url}` is not a base URL such as https://api.anthropic.com");
        let uri: Uri = base_url.parse().ok().with_context(malformed)?;
        let tls = uri.scheme_str() == Some("https");
        let authority =
            uri.authority().filter(|authority| !authority.as_str().contains('@')).with_context(malformed)?;
        ensure!((tls || uri.scheme_str() == Some("http")) && uri.query().is_none(), malformed());
        let port = authority.port_u16().unwrap_or(if tls { 443 } else { 80 });
        let endpoint = Endpoint::new(authority.host(), port).with_context(malformed)?;
        if let Some(address) = endpoint.address().filter(|_| !tls) {
            private_only(vec![(address, port).into()])?;
        }
        let prefix = uri.path().trim_end_matches('/').to_owned();
        Ok(Self {
            endpoint,
            dialect,
            others: &[],
            noise: ToolNoise::NONE,
            authority: authority.to_string(),
            prefix,
            tls,
            key: None,
        })
    }

    /// Looks its name up, if it is called in the clear. A name that does not resolve now is judged at each connection.
    pub fn check_addresses(&self) -> Result<()> {
        if !self.tls
            && !self.endpoint.is_private()
            && let Ok(addresses) = (&*self.endpoint.host, self.endpoint.port).to_socket_addrs()
        {
            private_only(addresses.collect())?;
        }
        Ok(())
    }

    pub fn with_key(self, key: &[u8]) -> Result<Self> {
        let (_, scheme) = self.dialect.grammar().key_header();
        let mut key = HeaderValue::from_bytes(&[scheme.as_bytes(), key].concat())
            .context("the key cannot go in a header; set it again, on one line")?;
        key.set_sensitive(true);
        Ok(Self { key: Some(key), ..self })
    }

    pub fn with_noise(self, noise: ToolNoise) -> Self {
        Self { noise, ..self }
    }

    pub fn also_speaking(self, others: &'static [Dialect]) -> Self {
        Self { others, ..self }
    }

    pub(super) fn dialects(&self) -> impl Iterator<Item = Dialect> {
        [self.dialect].into_iter().chain(self.others.iter().copied())
    }

    /// The same provider, for one call. Its key goes in that dialect's header.
    pub(super) fn speaking(&self, dialect: Dialect) -> Result<Self> {
        let scheme = self.dialect.grammar().key_header().1.len();
        let provider = Self { dialect, ..self.clone() };
        match &self.key {
            Some(key) => provider.with_key(&key.as_bytes()[scheme..]),
            None => Ok(provider),
        }
    }

    /// `path` is one of the dialect's, with any query.
    pub(super) fn url(&self, path: &str) -> String {
        let is_version = |step: &str| {
            step.strip_prefix('v').is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
        };
        // A base URL for OpenAI's libraries has the version in it, and not always as `/v1` or at its end.
        let has_version = match (self.dialect, self.others.is_empty()) {
            (Dialect::Chat, _) | (Dialect::OpenAi, false) => self.prefix.split('/').any(is_version),
            (Dialect::OpenAi, true) | (Dialect::Anthropic, false) => self.prefix.ends_with("/v1"),
            _ => false,
        };
        let path = path.strip_prefix("/v1").filter(|_| has_version).unwrap_or(path);
        format!("{}://{}{}{path}", if self.tls { "https" } else { "http" }, self.authority, self.prefix)
    }

    pub(super) fn bare_key(&self) -> Option<&str> {
        self.key.as_ref()?.to_str().ok()?.strip_prefix(self.dialect.grammar().key_header().1)
    }
}

/// Those that plain HTTP may go to. A host of a private network may also have a public IPv6 address.
pub(super) fn private_only(addresses: Vec<SocketAddr>) -> Result<Vec<SocketAddr>> {
    let (public, private): (Vec<_>, Vec<_>) =
        addresses.into_iter().partition(|address| is_public(address.ip()));
    match public.first() {
        Some(address) if private.is_empty() => {
            bail!(
                "{} is a public address, where prompts and keys never go in the clear; use https",
                address.ip()
            )
        }
        _ => Ok(private),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_works_with_its_version_or_without() {
        let url = |base: &str, dialect| {
            let provider = Provider::at(&format!("https://llm.example{base}"), Dialect::Anthropic).unwrap();
            let provider = provider.also_speaking(&[Dialect::Chat]).speaking(dialect).unwrap();
            provider.url("/v1/x").replace("https://llm.example", "")
        };
        for base in ["", "/", "/v1", "/v1/"] {
            assert_eq!([url(base, Dialect::Chat), url(base, Dialect::Anthropic)], ["/v1/x"; 2]);
        }
        assert_eq!(url("/vllm", Dialect::Chat), "/vllm/v1/x");
        assert_eq!(url("/api/v4", Dialect::Chat), "/api/v4/x");
        assert_eq!(url("/v1beta/openai/", Dialect::Chat), "/v1beta/openai/x");
    }

    #[test]
    fn a_base_url_is_https_unless_it_stays_on_this_host() {
        let url = |url, dialect| Provider::at(url, dialect).unwrap().url("/v1/x");
        assert_eq!(
            url("https://llm.example/anthropic/", Dialect::Anthropic),
            "https://llm.example/anthropic/v1/x"
        );
        assert_eq!(url("http://127.0.0.1:8080/v1", Dialect::OpenAi), "http://127.0.0.1:8080/v1/x");
        for bad in [
            "http://llm.example",
            "llm.example",
            "ftp://llm.example",
            "https://u:p@llm.example",
            "https://a/?q",
        ] {
            assert!(Provider::at(bad, Dialect::Anthropic).is_err(), "{bad}");
        }
    }
}
