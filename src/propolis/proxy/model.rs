//! Model calls: has the supervisor clear each, swaps the cycle's placeholder for the real key, and counts the reply.
//! It follows no redirect, so a key reaches its own provider and nobody else.

use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use futures_util::stream;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::header::{
    self, ACCEPT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HOST, HeaderName, HeaderValue, TRANSFER_ENCODING,
};
use hyper::http::response::Parts;
use hyper::{Method, Request, Response, StatusCode, Version};
use jiff::Timestamp;
use tokio::sync::{mpsc, oneshot};

use super::answer::answered;
use super::dialect::{Body, Dialect, UnaskedCounts};
use super::event::CallEvent;
use super::meter::{self, Meter};
use super::open_door::OpenDoor;
use super::provider::Provider;
use super::reply::{self, CUT_SHORT, Reply};
use super::tool::{self, TOOL_PATH};
use super::trace::{Outcome, Trace};
use super::{egress, upstream};
use crate::base::json;

/// A brain's base URL is the door's address followed by this.
pub const MODEL_PREFIX: &str = "/model";
/// Many clients of Chat Completions ask for it first. It costs nothing.
const MODEL_LIST: &str = "/v1/models";
/// Headers that the door sets itself, or with which a bee could ask for a reply without its token counts.
static DROPPED: [HeaderName; 5] = [
    CONTENT_LENGTH,
    TRANSFER_ENCODING,
    header::EXPECT,
    HeaderName::from_static("x-goog-fieldmask"),
    HeaderName::from_static("x-codex-exclude"),
];
/// For a request, and for a reply that is not streamed.
const LARGEST_BODY: usize = 32 << 20;

const BROKEN: CallEvent = CallEvent::Answered { status: StatusCode::BAD_GATEWAY.as_u16(), reset: None };

/// A brain's placeholder key is its cycle's token.
pub(super) fn token(request: &Request<Incoming>) -> Option<&str> {
    Dialect::ALL.into_iter().find_map(|dialect| {
        let (name, scheme) = dialect.grammar().key_header();
        request.headers().get(name)?.to_str().ok()?.strip_prefix(scheme)
    })
}

/// A request for the door itself.
pub(super) async fn call(request: Request<Incoming>, door: Arc<OpenDoor>) -> Reply {
    let path = request.uri().path();
    let posted = request.method() == Method::POST;
    if posted && path == TOOL_PATH {
        return tool::call(request, &door).await;
    }
    let Some(provider) = &door.permissions.provider else {
        return egress::refuse(&door, path, "this bee has no model here");
    };
    let Some((provider, known)) = route(provider, &request) else {
        let target = format!("{} {path}", request.method());
        let why = match posted && path.ends_with("/v1/chat/completions") {
            true => "it is not one of the model's paths; it needs a command or acp bee with --base-url",
            false => "it is not one of the model's paths",
        };
        return egress::refuse(&door, &target, why);
    };
    if !posted {
        return ModelCall { door: &door, provider: &provider }.list_models(request).await;
    }
    // In a task of its own: a reply is paid for, and so counted, even if the bee hangs up on it.
    let (reply, answer) = oneshot::channel();
    door.clone().spawn(async move {
        ModelCall { door: &door, provider: &provider }.carry(request, &known, reply).await;
    });
    answer.await.unwrap_or_else(|_| reply::plain(StatusCode::GONE, "the cycle has ended"))
}

/// The provider in the request's dialect, and the path to send on.
fn route(provider: &Provider, request: &Request<Incoming>) -> Option<(Provider, String)> {
    let path = request.uri().path().strip_prefix(MODEL_PREFIX)?;
    let (dialect, known) = match *request.method() {
        Method::POST => provider
            .dialects()
            .find_map(|dialect| Some((dialect, dialect.grammar().route(path, request.uri())?)))?,
        Method::GET if path == MODEL_LIST && provider.dialects().any(|dialect| dialect == Dialect::Chat) => {
            let is_asked_in =
                |dialect: &Dialect| request.headers().contains_key(dialect.grammar().key_header().0);
            (provider.dialects().find(is_asked_in).unwrap_or(Dialect::Chat), path.to_owned())
        }
        _ => return None,
    };
    Some((provider.speaking(dialect).ok()?, known))
}

struct ModelCall<'a> {
    door: &'a Arc<OpenDoor>,
    provider: &'a Provider,
}

impl ModelCall<'_> {
    async fn carry(&self, request: Request<Incoming>, path: &str, mut reply: oneshot::Sender<Reply>) {
        // A brain that tires of waiting sends the call again, and only that one must be paid for.
        let cleared = tokio::select! {
            biased;
            () = reply.closed() => return,
            cleared = self.clear(request) => cleared,
        };
        let (request, lacks_counts, _turn) = match cleared {
            Ok(cleared) => cleared,
            Err(error) => return drop(reply.send(refusal(self.provider.dialect, &error))),
        };
        let request_bytes = request.body().len();
        let trace = self.door.permissions.policy.trace(&self.provider.authority, Outcome::Model);
        let whole = match self.send(request.map(Full::new), path).await {
            Ok(response) => {
                trace.add_sent(request_bytes);
                if is_stream(&response) {
                    let unasked = lacks_counts.then(UnaskedCounts::default);
                    return self.relay_stream(response, request_bytes, unasked, &trace, reply).await;
                }
                self.relay_whole(response, request_bytes, &trace).await
            }
            Err(error) => Err(error),
        };
        let _ = reply.send(whole.unwrap_or_else(|error| {
            self.door.tell(BROKEN);
            reply::failed_on(&trace, self.door, &self.provider.endpoint, &error)
        }));
    }

    /// It is no call to a model, so the vitals hear nothing of it.
    async fn list_models(&self, request: Request<Incoming>) -> Reply {
        let trace = self.door.permissions.policy.trace(&self.provider.authority, Outcome::Model);
        let listed = async {
            let (head, body) = self.send(request.map(|_| Full::default()), MODEL_LIST).await?.into_parts();
            let body = upstream::read_body(body, LARGEST_BODY).await?;
            trace.add_received(body.len());
            anyhow::Ok(self.pass_on(head, body))
        };
        listed
            .await
            .unwrap_or_else(|error| reply::failed_on(&trace, self.door, &self.provider.endpoint, &error))
    }

    /// Also says whether the door has asked for counts that the bee did not.
    async fn clear(&self, request: Request<Incoming>) -> Result<(Request<Bytes>, bool, impl Send + use<>)> {
        let (head, body) = request.into_parts();
        let bytes = upstream::read_body(body, LARGEST_BODY).await?;
        let body = Body::parse(self.provider.dialect, &bytes)?;
        let call = body.call(&self.provider.noise);
        drop(bytes);
        let clearance = self.door.ask(|reply| CallEvent::Model(call, reply)).await?;
        let lacks_counts = body.lacks_counts();
        let body = body.finish(&clearance.notices, clearance.tools);
        Ok((Request::from_parts(head, body.into()), lacks_counts, clearance.turn))
    }

    async fn send(&self, mut request: Request<Full<Bytes>>, path: &str) -> Result<Response<Incoming>> {
        let provider = self.provider;
        *request.uri_mut() = provider.url(path).try_into()?;
        *request.version_mut() = Version::HTTP_11;
        let headers = request.headers_mut();
        upstream::strip_hop_by_hop(headers);
        for dialect in Dialect::ALL {
            headers.remove(dialect.grammar().key_header().0);
        }
        for name in &DROPPED {
            headers.remove(name);
        }
        headers.insert(HOST, provider.authority.parse()?);
        // A compressed reply could not be counted.
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        if let Some(key) = &provider.key {
            headers.insert(provider.dialect.grammar().key_header().0, key.clone());
        }
        let mut response = self.door.model_client(provider)?.send(request).await?;
        upstream::strip_hop_by_hop(response.headers_mut());
        Ok(response)
    }

    /// Tokens are reported before the bytes that carry them go on, so none can be missed at a cycle's end.
    async fn relay_stream(
        &self,
        response: Response<Incoming>,
        request_bytes: usize,
        mut unasked: Option<UnaskedCounts>,
        trace: &Trace,
        reply: oneshot::Sender<Reply>,
    ) {
        let (mut head, mut body) = response.into_parts();
        if unasked.is_some() {
            head.headers.remove(CONTENT_LENGTH);
        }
        let (frames, mut passed) = mpsc::channel(16);
        let passed = StreamBody::new(stream::poll_fn(move |context| passed.poll_recv(context)));
        let passed = reply::streamed(passed, self.door.clone(), &self.provider.endpoint);
        let _ = reply.send(Response::from_parts(head, passed));
        let mut meter = Meter::new(request_bytes, |event| self.door.tell(event));
        while let Some(frame) = body.frame().await {
            match frame.as_ref().map(|frame| frame.data_ref()) {
                Ok(chunk) => {
                    let chunk = chunk.map_or(&[][..], |chunk| chunk);
                    trace.add_received(chunk.len());
                    meter.push(chunk);
                }
                Err(_) => {
                    meter.end();
                    trace.end_as(Outcome::Failed(CUT_SHORT.to_owned()));
                    return drop(frames.send(frame).await);
                }
            }
            let frame = match &mut unasked {
                Some(unasked) => frame.map(|frame| frame.map_data(|chunk| unasked.push(&chunk))),
                None => frame,
            };
            let _ = frames.send(frame).await;
        }
        meter.end();
        if let Some(unasked) = unasked {
            let _ = frames.send(Ok(Frame::data(unasked.rest()))).await;
        }
    }

    async fn relay_whole(
        &self,
        response: Response<Incoming>,
        request_bytes: usize,
        trace: &Trace,
    ) -> Result<Reply> {
        let (head, body) = response.into_parts();
        let body = upstream::read_body(body, LARGEST_BODY).await?;
        trace.add_received(body.len());
        self.door.tell(answered(&head, &body, Timestamp::now()));
        let json = json::read(&String::from_utf8_lossy(&body)).unwrap_or_default();
        self.door.tell(CallEvent::Counted(meter::whole_reply(&json, request_bytes)));
        Ok(self.pass_on(head, body))
    }

    fn pass_on(&self, mut head: Parts, body: Bytes) -> Reply {
        // Some providers quote the key when they reject it.
        let body = match self.provider.bare_key() {
            Some(key) if !head.status.is_success() => {
                String::from_utf8_lossy(&body).replace(key, "[key]").into()
            }
            _ => body,
        };
        head.headers.remove(CONTENT_LENGTH);
        head.headers.remove(TRANSFER_ENCODING);
        Response::from_parts(head, reply::whole(body))
    }
}

/// In the provider's own form, and one that no brain tries again.
fn refusal(dialect: Dialect, error: &anyhow::Error) -> Reply {
    let body = dialect.grammar().refusal(&format!("OpenComb refused this call: {error:#}"));
    let mut reply = Response::new(reply::whole(body.to_string()));
    *reply.status_mut() = StatusCode::BAD_REQUEST;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    reply
}

fn is_stream(response: &Response<Incoming>) -> bool {
    let kind = response.headers().get(CONTENT_TYPE);
    response.status().is_success()
        && kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"))
}
