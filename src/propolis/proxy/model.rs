//! Model calls: swaps the cycle's placeholder for the real key, and counts the reply on its way back.
//! It follows no redirect, so a key reaches its own provider and nobody else.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::{
    ACCEPT_ENCODING, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue, TRANSFER_ENCODING,
};
use hyper::{Method, Request, Response, Uri};

use super::upstream::{self, Reply};
use super::usage::Meter;
use super::{Endpoint, Event, Holder, egress};

/// A brain's base URL is the door's address followed by this.
pub const MODEL_PREFIX: &str = "/model";
const MODEL_PATHS: [&str; 2] = ["/v1/messages", "/v1/messages/count_tokens"];
const KEY_HEADER: &str = "x-api-key";
const LARGEST_WHOLE_REPLY: usize = 32 << 20;

/// Where a bee's model calls go.
#[derive(Clone)]
pub struct Provider {
    endpoint: Endpoint,
    authority: String,
    prefix: String,
    tls: bool,
    key: Option<HeaderValue>,
}

impl Provider {
    pub fn at(base_url: &str) -> Result<Self> {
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
        let prefix = uri.path().trim_end_matches('/').to_owned();
        Ok(Self { endpoint, authority: authority.to_string(), prefix, tls, key: None })
    }

    pub fn with_key(self, key: &[u8]) -> Result<Self> {
        let mut key = HeaderValue::from_bytes(key)
            .context("the key cannot go in a header; set it again, on one line")?;
        key.set_sensitive(true);
        Ok(Self { key: Some(key), ..self })
    }
}

/// A brain's placeholder key is its cycle's token.
pub(super) fn token(request: &Request<Incoming>) -> Option<&str> {
    request.headers().get(KEY_HEADER)?.to_str().ok()
}

pub(super) async fn call(request: Request<Incoming>, holder: Arc<Holder>) -> Reply {
    let path = request.uri().path();
    let Some(provider) = &holder.pass.provider else {
        return egress::refuse(&holder, path, "this bee has no model here");
    };
    let known = path.strip_prefix(MODEL_PREFIX).filter(|rest| MODEL_PATHS.contains(rest));
    let Some(known) = known.filter(|_| request.method() == Method::POST) else {
        return egress::refuse(
            &holder,
            &format!("{} {path}", request.method()),
            "it is not one of the model's paths",
        );
    };
    let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    let path = format!("{}{known}{query}", provider.prefix);
    let reply =
        async { relay(send(request, &path, provider, &holder).await?, provider, holder.clone()).await };
    reply.await.unwrap_or_else(|error| upstream::failed(&holder, &provider.endpoint, &error))
}

async fn send(
    mut request: Request<Incoming>,
    path: &str,
    provider: &Provider,
    holder: &Holder,
) -> Result<Response<Incoming>> {
    let headers = request.headers_mut();
    upstream::strip_hop_by_hop(headers);
    headers.remove(AUTHORIZATION);
    headers.remove(KEY_HEADER);
    // A compressed reply could not be counted.
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    if let Some(key) = &provider.key {
        headers.insert(KEY_HEADER, key.clone());
    }
    let stream = upstream::dial(&upstream::resolve(&provider.endpoint).await?).await?;
    if provider.tls {
        let stream = upstream::secure(stream, &provider.endpoint.host).await?;
        upstream::exchange(stream, request, &provider.authority, path, holder).await
    } else {
        upstream::exchange(stream, request, &provider.authority, path, holder).await
    }
}

/// Tokens are reported before the bytes that carry them go on, so none can be missed at a cycle's end.
async fn relay(response: Response<Incoming>, provider: &Provider, holder: Arc<Holder>) -> Result<Reply> {
    let mut meter = Meter::default();
    let content_type = response.headers().get(CONTENT_TYPE);
    if content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/event-stream")) {
        let counter = holder.clone();
        let count = move |frame: hyper::body::Frame<bytes::Bytes>| {
            if let Some(tokens) = frame.data_ref().and_then(|chunk| meter.stream(chunk)) {
                (counter.pass.report)(Event::Counted(tokens));
            }
            frame
        };
        return Ok(response.map(|body| upstream::streamed(body.map_frame(count), holder, &provider.endpoint)));
    }
    let (mut head, body) = response.into_parts();
    let body =
        Limited::new(body, LARGEST_WHOLE_REPLY).collect().await.map_err(|error| anyhow!(error))?.to_bytes();
    if let Some(tokens) = meter.whole(&body) {
        (holder.pass.report)(Event::Counted(tokens));
    }
    // Some providers quote the key when they reject it.
    let body = match provider.key.as_ref().and_then(|key| key.to_str().ok()) {
        Some(key) if !head.status.is_success() => String::from_utf8_lossy(&body).replace(key, "[key]").into(),
        _ => body,
    };
    head.headers.remove(CONTENT_LENGTH);
    head.headers.remove(TRANSFER_ENCODING);
    Ok(Response::from_parts(head, upstream::whole(body)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_is_https_unless_it_stays_on_this_host() {
        assert_eq!(Provider::at("https://llm.example/anthropic/").unwrap().prefix, "/anthropic");
        assert!(Provider::at("http://127.0.0.1:8080").is_ok());
        for bad in [
            "http://llm.example",
            "llm.example",
            "ftp://llm.example",
            "https://u:p@llm.example",
            "https://a/?q",
        ] {
            assert!(Provider::at(bad).is_err(), "{bad}");
        }
    }
}
