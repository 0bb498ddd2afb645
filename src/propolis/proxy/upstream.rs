//! The far side of the door: dialling, TLS, and one HTTP exchange.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures_util::future::select_all;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::client::conn::http1::{self, Connection};
use hyper::ext::ReasonPhrase;
use hyper::header::{CONNECTION, HOST, HeaderMap};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

use super::trace::{Outcome, Trace, Traced};
use super::{Endpoint, Event, Holder};

const PATIENCE: Duration = Duration::from_secs(30);
/// How long an address may stay silent before the name's next one is tried beside it.
const STAGGER: Duration = Duration::from_millis(250);
const MOST_ADDRESSES: usize = 8;
const CUT_SHORT: &str = "the reply was cut short";

type BoxError = Box<dyn std::error::Error + Send + Sync>;
pub(super) type Reply = Response<UnsyncBoxBody<Bytes, hyper::Error>>;

pub(super) fn whole(bytes: impl Into<Bytes>) -> UnsyncBoxBody<Bytes, hyper::Error> {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

/// An answer of the door's own.
pub(super) fn plain(status: StatusCode, message: &str) -> Reply {
    let mut reply = Response::new(whole(format!("OpenComb: {message}\n")));
    *reply.status_mut() = status;
    reply
}

/// Of a refused CONNECT, most clients show the status line and drop the body.
pub(super) fn with_reason(mut reply: Reply, reason: &str) -> Reply {
    if let Ok(phrase) = ReasonPhrase::try_from(format!("Forbidden by OpenComb. {reason}")) {
        reply.extensions_mut().insert(phrase);
    }
    reply
}

pub(super) fn failed(holder: &Holder, target: &Endpoint, error: &anyhow::Error) -> Reply {
    holder.pass.policy.trace(&target.to_string(), Outcome::Failed(format!("{error:#}")));
    report_failure(holder, target, error)
}

/// For a connection that already has its trace.
pub(super) fn report_failure(holder: &Holder, target: &Endpoint, error: &anyhow::Error) -> Reply {
    let reason = format!("{error:#}");
    let reply = plain(StatusCode::BAD_GATEWAY, &format!("{target} failed: {reason}"));
    (holder.pass.report)(Event::Failed { target: target.to_string(), reason });
    reply
}

/// Passes a body on as it comes, and reports it if it is cut short.
pub(super) fn streamed(
    body: impl Body<Data = Bytes, Error = hyper::Error> + Send + 'static,
    holder: Arc<Holder>,
    target: &Endpoint,
) -> UnsyncBoxBody<Bytes, hyper::Error> {
    let target = target.to_string();
    body.map_err(move |error| {
        (holder.pass.report)(Event::Failed { target: target.clone(), reason: CUT_SHORT.to_owned() });
        error
    })
    .boxed_unsync()
}

/// Marks the connection's trace if the body is cut short.
pub(super) fn traced(body: Incoming, trace: Arc<Trace>) -> impl Body<Data = Bytes, Error = hyper::Error> {
    body.map_err(move |error| {
        trace.end_as(Outcome::Failed(CUT_SHORT.to_owned()));
        error
    })
}

pub(super) async fn resolve(endpoint: &Endpoint) -> Result<Vec<SocketAddr>> {
    resolve_within(endpoint, None).await
}

/// A look-up cannot be cancelled, so it keeps its part of `share` until it really ends.
pub(super) async fn resolve_within(
    endpoint: &Endpoint,
    share: Option<&Arc<Semaphore>>,
) -> Result<Vec<SocketAddr>> {
    if let Some(address) = endpoint.address() {
        return Ok(vec![(address, endpoint.port).into()]);
    }
    let place = (endpoint.host.clone(), endpoint.port);
    let lookup = async {
        let turn = match share {
            Some(share) => Some(share.clone().acquire_owned().await?),
            None => None,
        };
        Ok(tokio::task::spawn_blocking(move || (place.to_socket_addrs(), turn)).await?.0?.collect())
    };
    timeout(PATIENCE, lookup).await.context("its name did not resolve in time")?
}

pub(super) async fn dial(addresses: &[SocketAddr]) -> Result<TcpStream> {
    Ok(dial_any(addresses).await?.0)
}

/// The first address that answers. A silent one, often IPv6, does not hold up the others.
pub(super) async fn dial_any(addresses: &[SocketAddr]) -> Result<(TcpStream, SocketAddr)> {
    let (mut untried, mut attempts) = (addresses.iter().take(MOST_ADDRESSES).peekable(), Vec::new());
    let race = async {
        ensure!(!addresses.is_empty(), "its name has no address");
        loop {
            attempts.extend(
                untried
                    .next()
                    .map(|address| Box::pin(async move { (TcpStream::connect(address).await, *address) })),
            );
            // FuturesUnordered would yield, which wakes another thread for each connection.
            let (ended, at) = tokio::select! {
                (ended, at, _) = select_all(&mut attempts) => (ended, at),
                () = sleep(STAGGER), if untried.peek().is_some() => continue,
            };
            drop(attempts.remove(at));
            match ended {
                (Ok(stream), address) => return Ok((stream.set_nodelay(true).map(|()| stream)?, address)),
                (Err(error), _) if attempts.is_empty() && untried.peek().is_none() => {
                    return Err(error.into());
                }
                (Err(_), _) => {}
            }
        }
    };
    timeout(PATIENCE, race).await.context("it did not answer in time")?
}

/// Trusts the system's roots, or those that `SSL_CERT_FILE` names.
pub(super) async fn secure(stream: TcpStream, host: &str) -> Result<TlsStream<TcpStream>> {
    static ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        roots.into()
    });
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds quickly with only a C compiler"
    )]
    let config = ClientConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(ROOTS.clone())
        .with_no_client_auth();
    let handshake = TlsConnector::from(Arc::new(config)).connect(host.to_owned().try_into()?, stream);
    timeout(PATIENCE, handshake).await.context("TLS timed out")?.context("TLS failed")
}

/// One exchange with the bee's model.
pub(super) async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    request: Request<impl Body<Data: Send, Error: Into<BoxError>> + Send + Unpin + 'static>,
    host: &str,
    path: &str,
    holder: &Holder,
) -> Result<Response<Incoming>> {
    let stream = Traced { stream, tracing: holder.pass.policy.trace(host, Outcome::Model) };
    send(stream, request, host, path, |connection| holder.spawn(connection)).await
}

/// Sends `request` for `path` on `host`, whatever its own target and `Host` header were. `drive` must run the connection.
pub(super) async fn send<S, B>(
    stream: S,
    mut request: Request<B>,
    host: &str,
    path: &str,
    drive: impl FnOnce(Connection<TokioIo<S>, B>),
) -> Result<Response<Incoming>>
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    B: Body<Data: Send, Error: Into<BoxError>> + Send + Unpin + 'static,
{
    *request.uri_mut() = path.parse()?;
    request.headers_mut().insert(HOST, host.parse()?);
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    drive(connection);
    let mut response = sender.send_request(request).await?;
    strip_hop_by_hop(response.headers_mut());
    Ok(response)
}

/// Removes the headers that concern one connection only, the proxy's credentials among them.
pub(super) fn strip_hop_by_hop(headers: &mut HeaderMap) {
    let listed = headers.get_all(CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let listed: Vec<String> =
        listed.flat_map(|names| names.split(',')).map(|name| name.trim().to_owned()).collect();
    let fixed = [
        "connection",
        "keep-alive",
        "proxy-authenticate",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "upgrade",
    ];
    for name in listed.iter().map(String::as_str).chain(fixed) {
        headers.remove(name);
    }
}
