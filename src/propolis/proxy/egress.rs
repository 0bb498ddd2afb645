//! CONNECT tunnels and plain HTTP, to the hosts on a bee's allow list.

use std::sync::Arc;

use hyper::body::Incoming;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::sync::OwnedSemaphorePermit;

use super::upstream::{self, Reply, failed, plain};
use super::{Endpoint, Event, Holder, rules};

const TUNNEL_BUFFER: usize = 32 * 1024;

pub(super) fn refuse(holder: &Holder, target: &str, reason: &str) -> Reply {
    (holder.pass.report)(Event::Refused { target: target.to_owned(), reason: reason.to_owned() });
    plain(
        StatusCode::FORBIDDEN,
        &format!("{target} is refused: {reason}. Only the operatrice can change that."),
    )
}

pub(super) async fn tunnel(
    request: Request<Incoming>,
    endpoint: Endpoint,
    holder: Arc<Holder>,
    place: Arc<OwnedSemaphorePermit>,
) -> Reply {
    let mut far = match admit(&endpoint, &holder).await {
        Ok(stream) => stream,
        Err(reply) => return *reply,
    };
    holder.spawn(async move {
        let _place = place;
        let mut near = TokioIo::new(hyper::upgrade::on(request).await.ok()?);
        tokio::io::copy_bidirectional_with_sizes(&mut near, &mut far, TUNNEL_BUFFER, TUNNEL_BUFFER).await.ok()
    });
    Response::new(upstream::whole(""))
}

pub(super) async fn forward(
    mut request: Request<Incoming>,
    endpoint: Endpoint,
    holder: Arc<Holder>,
) -> Reply {
    let far = match admit(&endpoint, &holder).await {
        Ok(stream) => stream,
        Err(reply) => return *reply,
    };
    upstream::strip_hop_by_hop(request.headers_mut());
    let path = request.uri().path_and_query().map_or("/", |path| path.as_str()).to_owned();
    let host = endpoint.to_string();
    match upstream::exchange(far, request, host.trim_end_matches(":80"), &path, &holder).await {
        Ok(response) => response.map(|body| upstream::streamed(body, holder, &endpoint)),
        Err(error) => failed(&holder, &endpoint, &error),
    }
}

/// Checks the name before resolving it, since a look-up can itself carry data out; then dials the very addresses that were checked.
async fn admit(endpoint: &Endpoint, holder: &Holder) -> Result<TcpStream, Box<Reply>> {
    let allow = holder.pass.allow.borrow().clone();
    if !allow.contains(endpoint) {
        return Err(refuse(holder, &endpoint.to_string(), "it is not on this bee's allow list").into());
    }
    let resolved = upstream::resolve(endpoint).await.map_err(|error| failed(holder, endpoint, &error))?;
    let (permitted, inner): (Vec<_>, Vec<_>) =
        resolved.into_iter().partition(|address| rules::may_dial(&allow, *address));
    if let ([], [address, ..]) = (&permitted[..], &inner[..]) {
        let reason =
            format!("it resolves to the private address {address}, which needs an allow rule of its own");
        return Err(refuse(holder, &endpoint.to_string(), &reason).into());
    }
    (holder.pass.report)(Event::Allowed(endpoint.clone()));
    upstream::dial(&permitted).await.map_err(|error| failed(holder, endpoint, &error).into())
}
