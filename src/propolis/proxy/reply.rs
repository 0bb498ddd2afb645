//! The replies that the door gives a bee: its own, and those that it passes on.
//! A failure on the far side is never passed on without being reported.

use std::sync::Arc;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper::ext::ReasonPhrase;
use hyper::{Response, StatusCode};

use super::endpoint::Endpoint;
use super::event::Event;
use super::open_door::OpenDoor;
use super::trace::{Outcome, Trace};

pub(super) const CUT_SHORT: &str = "the reply was cut short";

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

pub(super) fn failed(door: &OpenDoor, target: &Endpoint, error: &anyhow::Error) -> Reply {
    door.permissions.policy.trace(&target.to_string(), Outcome::Failed(format!("{error:#}")));
    report_failure(door, target, error)
}

/// For a connection that already has its trace.
pub(super) fn failed_on(trace: &Trace, door: &OpenDoor, target: &Endpoint, error: &anyhow::Error) -> Reply {
    trace.end_as(Outcome::Failed(format!("{error:#}")));
    report_failure(door, target, error)
}

fn report_failure(door: &OpenDoor, target: &Endpoint, error: &anyhow::Error) -> Reply {
    let reason = format!("{error:#}");
    let reply = plain(StatusCode::BAD_GATEWAY, &format!("{target} failed: {reason}"));
    door.report(Event::Failed { target: target.to_string(), reason });
    reply
}

/// Passes a body on as it comes, and reports it if it is cut short.
pub(super) fn streamed(
    body: impl Body<Data = Bytes, Error = hyper::Error> + Send + 'static,
    door: Arc<OpenDoor>,
    target: &Endpoint,
) -> UnsyncBoxBody<Bytes, hyper::Error> {
    let target = target.to_string();
    body.map_err(move |error| {
        door.report(Event::Failed { target: target.clone(), reason: CUT_SHORT.to_owned() });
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
