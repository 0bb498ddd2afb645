//! HTTP on the far side of the door: one exchange on a connection of its own, and what every exchange shares.
//! It follows no redirect.

use anyhow::{Result, anyhow};
use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use hyper::body::{Body, Incoming};
use hyper::client::conn::http1::{self, Connection};
use hyper::header::{self, CONNECTION, HOST, HeaderMap, HeaderName};
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};

use super::dial::BoxError;

static HOP_BY_HOP: [HeaderName; 7] = [
    CONNECTION,
    HeaderName::from_static("keep-alive"),
    header::PROXY_AUTHENTICATE,
    header::PROXY_AUTHORIZATION,
    HeaderName::from_static("proxy-connection"),
    header::TE,
    header::UPGRADE,
];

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
    for name in &listed {
        headers.remove(name);
    }
    for name in &HOP_BY_HOP {
        headers.remove(name);
    }
}

pub(super) async fn read_body(body: Incoming, limit: usize) -> Result<Bytes> {
    let whole = Limited::new(body, limit).collect().await;
    Ok(whole
        .map_err(|error| anyhow!("a body of up to {} MiB could not be read: {error}", limit >> 20))?
        .to_bytes())
}
