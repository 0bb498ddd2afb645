//! Where a bee's model calls go, and the key that the door adds to them.
//! A key is never sent in the clear beyond this host.

use anyhow::{Context, Result, ensure};
use hyper::Uri;
use hyper::header::HeaderValue;

use super::dialect::{Dialect, ToolNoise};
use super::endpoint::Endpoint;

#[derive(Clone)]
pub struct Provider {
    pub endpoint: Endpoint,
    pub(super) dialect: Dialect,
    pub(super) noise: ToolNoise,
    pub(super) authority: String,
    prefix: String,
    pub(super) tls: bool,
    pub(super) key: Option<HeaderValue>,
}

impl Provider {
    pub fn at(base_url: &str, dialect: Dialect) -> Result<Self> {
        let malformed = || format!("`{base_url}` is not a base URL such as https://api.anthropic.com");
        let uri: Uri = base_url.parse().ok().with_context(malformed)?;
        let tls = uri.scheme_str() == Some("https");
        let authority =
            uri.authority().filter(|authority| !authority.as_str().contains('@')).with_context(malformed)?;
        ensure!((tls || uri.scheme_str() == Some("http")) && uri.query().is_none(), malformed());
        let port = authority.port_u16().unwrap_or(if tls { 443 } else { 80 });
        let endpoint = Endpoint::new(authority.host(), port).with_context(malformed)?;
        ensure!(
            tls || endpoint.is_loopback(),
            "`{base_url}` would send prompts and keys in the clear; use https"
        );
        let prefix = uri.path().trim_end_matches('/');
        // OpenAI's base URLs are written with the version that the path already has.
        let prefix =
            prefix.strip_suffix("/v1").filter(|_| dialect == Dialect::OpenAi).unwrap_or(prefix).to_owned();
        Ok(Self {
            endpoint,
            dialect,
            noise: ToolNoise::NONE,
            authority: authority.to_string(),
            prefix,
            tls,
            key: None,
        })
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

    /// `path` is one of the dialect's, with any query.
    pub(super) fn url(&self, path: &str) -> String {
        format!("{}://{}{}{path}", if self.tls { "https" } else { "http" }, self.authority, self.prefix)
    }

    pub(super) fn bare_key(&self) -> Option<&str> {
        self.key.as_ref()?.to_str().ok()?.strip_prefix(self.dialect.grammar().key_header().1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_is_https_unless_it_stays_on_this_host() {
        let prefix = |url, dialect| Provider::at(url, dialect).unwrap().prefix;
        assert_eq!(prefix("https://llm.example/anthropic/", Dialect::Anthropic), "/anthropic");
        assert_eq!(prefix("http://127.0.0.1:8080/v1", Dialect::OpenAi), "");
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
