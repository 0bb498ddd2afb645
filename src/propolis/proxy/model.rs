//! Model calls: clears each at the supervisor, swaps the cycle's placeholder for the real key, and counts the reply.
//! It follows no redirect, so a key reaches its own provider and nobody else.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures_util::stream;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Body as _, Incoming};
use hyper::header::{ACCEPT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue, TRANSFER_ENCODING};
use hyper::{Method, Request, Response, StatusCode, Uri};
use jiff::Timestamp;
use tokio::sync::{mpsc, oneshot};

use super::answer::answered;
use super::calls::{self, CallEvent, TOOL_PATH};
use super::dialect::{Body, Dialect};
use super::meter::Meter;
use super::upstream::{self, Reply};
use super::{Endpoint, Holder, Tokens, egress};

/// A brain's base URL is the door's address followed by this.
pub const MODEL_PREFIX: &str = "/model";
/// Headers that the door sets itself, or with which a bee could ask for a reply without its token counts.
const DROPPED: [&str; 5] =
    ["content-length", "transfer-encoding", "expect", "x-goog-fieldmask", "x-codex-exclude"];
/// For a request, and for a reply that is not streamed.
const LARGEST_BODY: usize = 32 << 20;

const BROKEN: CallEvent = CallEvent::Answered { status: StatusCode::BAD_GATEWAY.as_u16(), reset: None };

/// Where a bee's model calls go.
#[derive(Clone)]
pub struct Provider {
    pub endpoint: Endpoint,
    dialect: Dialect,
    authority: String,
    prefix: String,
    tls: bool,
    key: Option<HeaderValue>,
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
        Ok(Self { endpoint, dialect, authority: authority.to_string(), prefix, tls, key: None })
    }

    pub fn with_key(self, key: &[u8]) -> Result<Self> {
        let (_, scheme) = self.dialect.grammar().key_header();
        let mut key = HeaderValue::from_bytes(&[scheme.as_bytes(), key].concat())
            .context("the key cannot go in a header; set it again, on one line")?;
        key.set_sensitive(true);
        Ok(Self { key: Some(key), ..self })
    }

    fn bare_key(&self) -> Option<&str> {
        self.key.as_ref()?.to_str().ok()?.strip_prefix(self.dialect.grammar().key_header().1)
    }
}

/// A brain's placeholder key is its cycle's token.
pub(super) fn token(request: &Request<Incoming>) -> Option<&str> {
    Dialect::ALL.into_iter().find_map(|dialect| {
        let (name, scheme) = dialect.grammar().key_header();
        request.headers().get(name)?.to_str().ok()?.strip_prefix(scheme)
    })
}

/// A request for the door itself.
pub(super) async fn call(request: Request<Incoming>, holder: Arc<Holder>) -> Reply {
    let (path, posted) = (request.uri().path(), request.method() == Method::POST);
    if posted && path == TOOL_PATH {
        return calls::tool(request, &holder).await;
    }
    let Some(provider) = holder.pass.provider.clone() else {
        return egress::refuse(&holder, path, "this bee has no model here");
    };
    let route = |path| provider.dialect.grammar().route(path, request.uri());
    let Some(known) = path.strip_prefix(MODEL_PREFIX).filter(|_| posted).and_then(route) else {
        let target = format!("{} {path}", request.method());
        return egress::refuse(&holder, &target, "it is not one of the model's paths");
    };
    let path = format!("{}{known}", provider.prefix);
    // In a task of its own: a reply is paid for, and so counted, even if the bee hangs up on it.
    let (reply, answer) = oneshot::channel();
    holder.clone().spawn(async move {
        let (request, _turn) = match clear(request, provider.dialect, &holder).await {
            Ok(cleared) => cleared,
            Err(error) => return drop(reply.send(refusal(provider.dialect, &error))),
        };
        let sent = request.body().size_hint().lower() as usize;
        match send(request, &path, &provider, &holder).await {
            Ok(response) if is_stream(&response) => {
                relay_stream(response, sent, &provider, holder, reply).await
            }
            Ok(response) => {
                let whole = relay_whole(response, &provider, &holder).await;
                let _ = reply.send(
                    whole.unwrap_or_else(|error| upstream::failed(&holder, &provider.endpoint, &error)),
                );
            }
            Err(error) => {
                holder.tell(BROKEN);
                let _ = reply.send(upstream::failed(&holder, &provider.endpoint, &error));
            }
        }
    });
    answer.await.unwrap_or_else(|_| upstream::plain(StatusCode::GONE, "the cycle has ended"))
}

/// The provider gets the very JSON that was read here, never the bee's own bytes.
async fn clear(
    request: Request<Incoming>,
    dialect: Dialect,
    holder: &Holder,
) -> Result<(Request<Full<Bytes>>, impl Send + use<>)> {
    let (head, body) = request.into_parts();
    let bytes = calls::read(body, LARGEST_BODY).await?;
    let mut body = Body::parse(dialect, &bytes)?;
    let call = body.call(bytes.len());
    let clearance = holder.ask(|reply| CallEvent::Model(call, reply)).await?;
    clearance.notices.iter().for_each(|notices| body.instruct(notices));
    if !clearance.tools {
        body.remove_tools();
    }
    Ok((Request::from_parts(head, body.to_bytes().into()), clearance.turn))
}

/// In the provider's own form, and one that no brain tries again.
fn refusal(dialect: Dialect, error: &anyhow::Error) -> Reply {
    let body = dialect.grammar().refusal(&format!("OpenComb refused this call: {error:#}"));
    let mut reply = Response::new(upstream::whole(body.to_string()));
    *reply.status_mut() = StatusCode::BAD_REQUEST;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    reply
}

async fn send(
    mut request: Request<Full<Bytes>>,
    path: &str,
    provider: &Provider,
    holder: &Holder,
) -> Result<Response<Incoming>> {
    let headers = request.headers_mut();
    upstream::strip_hop_by_hop(headers);
    for name in Dialect::ALL.map(|dialect| dialect.grammar().key_header().0).into_iter().chain(DROPPED) {
        headers.remove(name);
    }
    // A compressed reply could not be counted.
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    if let Some(key) = &provider.key {
        headers.insert(provider.dialect.grammar().key_header().0, key.clone());
    }
    let stream = upstream::dial(&upstream::resolve(&provider.endpoint).await?).await?;
    if provider.tls {
        let stream = upstream::secure(stream, &provider.endpoint.host).await?;
        upstream::exchange(stream, request, &provider.authority, path, holder).await
    } else {
        upstream::exchange(stream, request, &provider.authority, path, holder).await
    }
}

fn is_stream(response: &Response<Incoming>) -> bool {
    let kind = response.headers().get(CONTENT_TYPE);
    response.status().is_success()
        && kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"))
}

/// Tokens are reported before the bytes that carry them go on, so none can be missed at a cycle's end.
async fn relay_stream(
    response: Response<Incoming>,
    request_bytes: usize,
    provider: &Provider,
    holder: Arc<Holder>,
    reply: oneshot::Sender<Reply>,
) {
    let (head, mut body) = response.into_parts();
    let (frames, mut passed) = mpsc::channel(16);
    let passed = StreamBody::new(stream::poll_fn(move |context| passed.poll_recv(context)));
    let _ = reply
        .send(Response::from_parts(head, upstream::streamed(passed, holder.clone(), &provider.endpoint)));
    let mut meter = Meter::new(request_bytes, |event| holder.tell(event));
    while let Some(frame) = body.frame().await {
        match frame.as_ref().map(|frame| frame.data_ref()) {
            Ok(chunk) => meter.push(chunk.map_or(&[], |chunk| chunk)),
            Err(_) => {
                meter.end();
                return drop(frames.send(frame).await);
            }
        }
        let _ = frames.send(frame).await;
    }
    meter.end();
}

async fn relay_whole(response: Response<Incoming>, provider: &Provider, holder: &Holder) -> Result<Reply> {
    let (mut head, body) = response.into_parts();
    let body = calls::read(body, LARGEST_BODY).await.inspect_err(|_| holder.tell(BROKEN))?;
    holder.tell(answered(&head, &body, Timestamp::now()));
    holder.tell(CallEvent::Counted(Tokens::in_reply(&serde_json::from_slice(&body).unwrap_or_default())));
    // Some providers quote the key when they reject it.
    let body = match provider.bare_key() {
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
