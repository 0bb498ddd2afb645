//! Judges one request on a secret's connection, and makes it ready to send.
//! The method and the path that it judges are the very ones that are sent.

use anyhow::{Context, Result, bail, ensure};
use hyper::header::{CONNECTION, CONTENT_LENGTH, EXPECT, HOST, HeaderValue, TRANSFER_ENCODING, UPGRADE};
use hyper::http::uri::Authority;
use hyper::{Request, Version};

use super::headers::{self, Echoes};
use crate::propolis::proxy::endpoint::Endpoint;
use crate::propolis::proxy::grants::{Current, Grant};
use crate::propolis::proxy::upstream;

/// The first two ask for the request's own headers back.
const REFUSED_METHODS: [&str; 3] = ["TRACE", "TRACK", "CONNECT"];
/// Some servers believe these over the `Host` header, the method or the path.
const OVERRIDES: [&str; 11] = [
    "forwarded",
    "x-forwarded-host",
    "x-forwarded-server",
    "x-host",
    "x-http-host-override",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
    "x-original-host",
    "x-original-url",
    "x-rewrite-url",
];

/// An error is the reason for a refusal, and holds no secret.
pub(super) fn prepare<B>(request: &mut Request<B>, host: &Endpoint, current: &Current) -> Result<Echoes> {
    let method = request.method().as_str();
    ensure!(
        !REFUSED_METHODS.iter().any(|refused| method.eq_ignore_ascii_case(refused)),
        "{method} is never sent to the host of a secret"
    );
    let named = named_host(request, host)?;
    let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
    *request.uri_mut() = if path.starts_with('?') { format!("/{path}").parse()? } else { path.parse()? };
    frame(request);
    request.headers_mut().insert(HOST, named);

    let used = granted(request, host, current)?;
    let mut echoes = Echoes::default();
    headers::swap(request.headers_mut(), &used, &mut echoes)?;
    current.grants_at(host).for_each(|grant| echoes.add(grant));
    Ok(echoes)
}

/// One server may hold many sites, and picks one by this header.
fn named_host<B>(request: &Request<B>, host: &Endpoint) -> Result<HeaderValue> {
    let is_host = |named: &Authority| {
        let port = named.as_str().strip_prefix(named.host());
        // Some clients leave the port out, whichever it is.
        port.is_some_and(|port| port.is_empty() || port == format!(":{}", host.port))
            && Endpoint::new(named.host(), host.port).as_ref() == Some(host)
    };
    let uri = request.uri();
    ensure!(
        uri.authority().is_none_or(|named| is_host(named) && uri.scheme_str() == Some("https")),
        "its address names another site"
    );
    let all: Vec<_> = request.headers().get_all(HOST).iter().collect();
    let [named] = all[..] else { bail!("it must have exactly one Host header") };
    Authority::try_from(named.as_bytes())
        .ok()
        .filter(is_host)
        .context("its Host header names another site")?;
    Ok(named.clone())
}

/// Leaves one reading of where the request ends, and no upgrade but to a WebSocket: HTTP/2 would carry unjudged requests.
fn frame<B>(request: &mut Request<B>) {
    *request.version_mut() = Version::HTTP_11;
    let headers = request.headers_mut();
    let websocket = headers.get(UPGRADE).is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket"));
    upstream::strip_hop_by_hop(headers);
    // The door answers this itself.
    headers.remove(EXPECT);
    if headers.contains_key(TRANSFER_ENCODING) {
        headers.remove(CONTENT_LENGTH);
    }
    if websocket {
        headers.insert(CONNECTION, HeaderValue::from_static("Upgrade"));
        headers.insert(UPGRADE, HeaderValue::from_static("websocket"));
    }
}

/// One grant for each secret whose placeholder the request holds.
fn granted<'a, B>(request: &Request<B>, host: &Endpoint, current: &'a Current) -> Result<Vec<&'a Grant>> {
    let all: Vec<&Grant> = current.grants_at(host).collect();
    let covers = |grant: &Grant| grant.rule.covers(request.method().as_str(), request.uri().path());
    let outside = |name: Option<&str>| {
        let rules =
            all.iter().map(|grant| &grant.rule).filter(|rule| name.is_none_or(|name| name == rule.name));
        format!(
            "its method or path is outside {}",
            rules.map(ToString::to_string).collect::<Vec<_>>().join(" and ")
        )
    };
    let mut used: Vec<&Grant> = Vec::new();
    for held in all.iter().filter(|grant| headers::count(request.headers(), &grant.placeholder) > 0) {
        let name = &held.rule.name;
        if used.iter().all(|grant| grant.rule.name != *name) {
            let covering = all.iter().find(|grant| grant.rule.name == *name && covers(grant));
            used.push(covering.with_context(|| outside(Some(name)))?);
        }
    }
    if used.is_empty() && current.allows_anyway(host) {
        return Ok(used);
    }
    ensure!(all.iter().any(|grant| covers(grant)), "{}", outside(None));
    // CGI reads `_` and `-` alike.
    match request.headers().keys().find(|name| OVERRIDES.contains(&&*name.as_str().replace('_', "-"))) {
        Some(name) => bail!("its {name} header could name another site, method or path"),
        None => Ok(used),
    }
}
