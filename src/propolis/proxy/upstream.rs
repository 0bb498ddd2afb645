//! The far side of the door: dialling, TLS, and one HTTP exchange.

use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::header::{CONNECTION, HOST, HeaderMap};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

use super::{Endpoint, Event, Holder};

const PATIENCE: Duration = Duration::from_secs(30);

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

pub(super) fn failed(holder: &Holder, target: &Endpoint, error: &anyhow::Error) -> Reply {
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
        (holder.pass.report)(Event::Failed {
            target: target.clone(),
            reason: "the reply was cut short".to_owned(),
        });
        error
    })
    .boxed_unsync()
}

pub(super) async fn resolve(endpoint: &Endpoint) -> Result<Vec<SocketAddr>> {
    let lookup = tokio::net::lookup_host((endpoint.host.as_str(), endpoint.port));
    Ok(timeout(PATIENCE, lookup).await.context("its name did not resolve in time")??.collect())
}

pub(super) async fn dial(addresses: &[SocketAddr]) -> Result<TcpStream> {
    let stream =
        timeout(PATIENCE, TcpStream::connect(addresses)).await.context("it did not answer in time")??;
    stream.set_nodelay(true)?;
    Ok(stream)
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

/// Sends `request` for `path` on `host`, whatever its own target and `Host` header were.
pub(super) async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    mut request: Request<Incoming>,
    host: &str,
    path: &str,
    holder: &Holder,
) -> Result<Response<Incoming>> {
    *request.uri_mut() = path.parse()?;
    request.headers_mut().insert(HOST, host.parse()?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    holder.spawn(connection);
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
