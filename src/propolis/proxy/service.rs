//! One connection to the door: checks each request's token, and sends it to egress or to the model.
//! A request without a running cycle's token gets nothing.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::body::Incoming;
use hyper::header::{HeaderValue, PROXY_AUTHENTICATE, PROXY_AUTHORIZATION};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};

use super::admission::Slot;
use super::endpoint::Endpoint;
use super::open_door::OpenDoors;
use super::reply::{Reply, plain};
use super::{egress, model};

const LARGEST_HEAD: usize = 64 * 1024;
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) async fn serve_connection<S>(stream: S, doors: OpenDoors, slot: Arc<Slot>)
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let service = service_fn(|request| {
        let doors = doors.clone();
        let slot = slot.clone();
        async move { Ok::<_, Infallible>(answer(request, &doors, slot).await) }
    });
    // The timer bounds only the wait for a request's head: a stream may pause for as long as it likes.
    let mut server = http1::Builder::new();
    server
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_TIMEOUT)
        .max_buf_size(LARGEST_HEAD)
        .max_header_size(LARGEST_HEAD);
    // curl reads the answer to a CONNECT with one system call for each byte.
    server.auto_date_header(false);
    let _ = server.serve_connection(TokioIo::new(stream), service).with_upgrades().await;
}

async fn answer(request: Request<Incoming>, doors: &OpenDoors, slot: Arc<Slot>) -> Reply {
    let Some(authority) = request.uri().authority() else {
        return match model::token(&request).and_then(|token| doors.find(token)) {
            Some(door) => match slot.claim(&door) {
                Some(refusal) => refusal,
                None => model::call(request, door).await,
            },
            None => plain(StatusCode::UNAUTHORIZED, "this door needs the token of a running cycle"),
        };
    };
    let Some(door) = proxy_token(&request).and_then(|token| doors.find(&token)) else {
        // Some clients, such as git, send their credentials only after this challenge.
        let mut reply =
            plain(StatusCode::PROXY_AUTHENTICATION_REQUIRED, "this proxy needs the token of a running cycle");
        reply.headers_mut().insert(PROXY_AUTHENTICATE, HeaderValue::from_static("Basic realm=\"opencomb\""));
        return reply;
    };
    if let Some(refusal) = slot.claim(&door) {
        return refusal;
    }
    let tunnel = request.method() == Method::CONNECT;
    let port = if tunnel {
        authority.port_u16()
    } else {
        (request.uri().scheme_str() == Some("http")).then(|| authority.port_u16().unwrap_or(80))
    };
    let Some(endpoint) = port.and_then(|port| Endpoint::new(authority.host(), port)) else {
        return egress::refuse(
            &door,
            authority.host(),
            "it is not a CONNECT to HOST:PORT or an http:// address",
        );
    };
    if tunnel {
        egress::tunnel(request, endpoint, door, slot).await
    } else if endpoint == door.permissions.address.into() {
        // A brain that sends even the door's own address through the proxy.
        model::call(request, door).await
    } else {
        egress::forward(request, endpoint, door).await
    }
}

fn proxy_token(request: &Request<Incoming>) -> Option<String> {
    let (scheme, encoded) = request.headers().get(PROXY_AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let credentials = String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()?;
    let (_user, token) = credentials.split_once(':')?;
    scheme.eq_ignore_ascii_case("basic").then(|| token.to_owned())
}
