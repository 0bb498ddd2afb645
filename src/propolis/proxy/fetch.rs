//! One HTTP request that the supervisor makes: to a forge, or for a Swarmlet under the same address rules as egress.
//! It follows no redirect, so a secret reaches its own host and nobody else.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::header::{ACCEPT_ENCODING, HeaderName, HeaderValue};
use hyper::{Request, Uri};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;

use super::endpoint::Endpoint;
use super::route::{Carries, Connected, Route};
use super::rules::{Rules, Ruling};
use super::upstream_proxy::UpstreamProxy;
use super::{dial, upstream};

const LARGEST_REPLY: usize = 8 << 20;

pub struct Fetch {
    pub endpoint: Endpoint,
    tls: bool,
    request: Request<Full<Bytes>>,
    secret: Option<Vec<u8>>,
}

pub struct Fetched {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Fetch {
    pub fn new(method: &str, url: &str, headers: &BTreeMap<String, String>, body: Vec<u8>) -> Result<Self> {
        let malformed = "the address must be a whole http:// or https:// one, in ASCII";
        let uri: Uri = url.parse().ok().context(malformed)?;
        let tls = uri.scheme_str() == Some("https");
        let authority = uri
            .authority()
            .filter(|at| !at.as_str().contains('@') && (tls || uri.scheme_str() == Some("http")))
            .context(malformed)?;
        let endpoint =
            Endpoint::new(authority.host(), authority.port_u16().unwrap_or(if tls { 443 } else { 80 }))
                .context(malformed)?;
        ensure!(
            !["CONNECT", "TRACE"].contains(&&*method.to_uppercase()),
            "the method {method} is not allowed"
        );
        let request =
            headers.iter().fold(Request::builder(), |request, (name, value)| request.header(name, value));
        let mut request = request.method(method).uri(uri).body(Full::from(body))?;
        upstream::strip_hop_by_hop(request.headers_mut());
        for name in ["content-length", "transfer-encoding", "expect"] {
            request.headers_mut().remove(name);
        }
        request.headers_mut().insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        Ok(Self { endpoint, tls, request, secret: None })
    }

    /// In `header`, or else as a bearer token.
    pub fn add_secret(&mut self, header: Option<&str>, secret: &[u8]) -> Result<()> {
        ensure!(self.tls || self.endpoint.is_loopback(), "a secret is sent only over https");
        let mut value = HeaderValue::from_bytes(
            &[if header.is_some() { &b""[..] } else { b"Bearer " }, secret].concat(),
        )?;
        value.set_sensitive(true);
        // A reply in pieces could spell out a secret that is blanked when it is whole.
        self.request.headers_mut().remove("range");
        self.request.headers_mut().insert(header.unwrap_or("authorization").parse::<HeaderName>()?, value);
        self.secret = Some(secret.to_vec());
        Ok(())
    }

    pub fn check(&self, rules: &Rules) -> Result<()> {
        ensure!(
            rules.judge(&self.endpoint) == Ruling::Allowed,
            "it is not one of this Swarmlet's hosts; add it again with --allow"
        );
        Ok(())
    }

    pub async fn send(self, rules: &Rules) -> Result<Fetched> {
        self.check(rules)?;
        let mut route = self.route(rules.names(&self.endpoint)).await?;
        route.check(rules).map_err(anyhow::Error::msg)?;
        self.send_by(route).await
    }

    /// Only for a host that an operatrice has set herself, which may well be on a private network.
    pub async fn send_to_any_address(self) -> Result<Fetched> {
        let route = self.route(true).await?;
        self.send_by(route).await
    }

    async fn route(&self, is_named: bool) -> Result<Route> {
        let carries = if self.tls { Carries::Stream } else { Carries::PlainHttp };
        Route::find(&self.endpoint, carries, is_named, None).await
    }

    async fn send_by(self, route: Route) -> Result<Fetched> {
        let Connected { stream, forwarder, .. } = route.connect().await?;
        match self.tls {
            true => {
                let stream = dial::secure(stream, &self.endpoint.host).await?;
                self.exchange(stream, None).await
            }
            false => self.exchange(stream, forwarder).await,
        }
    }

    async fn exchange(
        mut self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        forwarder: Option<&UpstreamProxy>,
    ) -> Result<Fetched> {
        let uri = self.request.uri().clone();
        let host = uri.authority().map_or("", |at| at.as_str());
        let path = uri.path_and_query().map_or("/", |path| path.as_str());
        let target = forwarder.map(|proxy| proxy.address(&mut self.request, host, path)).transpose()?;
        let path = target.as_deref().unwrap_or(path);
        let ended = CancellationToken::new();
        let _closing = ended.clone().drop_guard();
        let drive = |connection| drop(tokio::spawn(ended.run_until_cancelled_owned(connection)));
        let (head, body) = upstream::send(stream, self.request, host, path, drive).await?.into_parts();
        let body = Limited::new(body, LARGEST_REPLY).collect().await;
        let body = body
            .map_err(|error| {
                anyhow!("a reply of up to {} MiB could not be read: {error}", LARGEST_REPLY >> 20)
            })?
            .to_bytes();
        if let Some(proxy) = forwarder.filter(|proxy| proxy.must_screen(head.status)) {
            proxy.screen(&head, &body)?;
        }
        let blank =
            |bytes: &[u8]| self.secret.as_ref().map_or(bytes.to_vec(), |secret| without(secret, bytes));
        let header = |(name, value): (&HeaderName, &HeaderValue)| {
            (name.to_string(), String::from_utf8_lossy(&blank(value.as_bytes())).into_owned())
        };
        Ok(Fetched {
            status: head.status.as_u16(),
            headers: head.headers.iter().map(header).collect(),
            body: blank(&body),
        })
    }
}

/// Some servers quote the key that they were given.
fn without(secret: &[u8], mut rest: &[u8]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(rest.len());
    while let Some(at) = rest.windows(secret.len()).position(|window| window == secret) {
        kept.extend([&rest[..at], b"[secret]"].concat());
        rest = &rest[at + secret.len()..];
    }
    [kept, rest.to_vec()].concat()
}
