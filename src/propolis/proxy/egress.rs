//! CONNECT tunnels and plain HTTP, to the hosts that a bee's rules allow, for as long as they do.
//! It adds no key and opens no TLS itself: a stream to the host of a secret goes on to `secret`.

use std::net::SocketAddr;
use std::sync::Arc;

use hyper::body::Incoming;
use hyper::{Request, Response, StatusCode};
use tokio::net::TcpStream;

use super::admission::Slot;
use super::endpoint::Endpoint;
use super::event::Event;
use super::open_door::OpenDoor;
use super::reply::{self, Reply, failed, plain};
use super::route::{Carries, Connected, Route};
use super::rules::{Rules, Ruling};
use super::secret::Relay;
use super::trace::{Outcome, Trace, Traced};
use super::tunnel::Near;
use super::upstream_proxy::UpstreamProxy;
use super::{tunnel, upstream};

const UNKNOWN: &str = "it is not on this bee's allow list";
const ASKED: &str = "The operatrice has been asked to allow it: try again later, or do without.";
/// Of a page of errors that may be an upstream proxy's own.
const LARGEST_SCREENED: usize = 1 << 20;

/// A connection that the rules have let through.
pub(super) struct Admitted {
    far: Traced<TcpStream>,
    watch: RuleWatch,
    forwarder: Option<&'static UpstreamProxy>,
}

/// Ties an open connection to the rules that allowed it.
struct RuleWatch {
    endpoint: Endpoint,
    address: Option<SocketAddr>,
    trace: Arc<Trace>,
    door: Arc<OpenDoor>,
}

pub(super) fn refuse(door: &OpenDoor, target: &str, reason: &str) -> Reply {
    door.permissions.policy.trace(target, Outcome::Refused(reason.to_owned()));
    refusal(door, target, reason, "Only the operatrice can change that.")
}

pub(super) async fn tunnel(
    request: Request<Incoming>,
    endpoint: Endpoint,
    door: Arc<OpenDoor>,
    slot: Arc<Slot>,
) -> Reply {
    let admitted = match admit(&endpoint, &door).await {
        Ok(admitted) => admitted,
        Err(reply) => return *reply,
    };
    door.spawn(async move {
        let _slot = slot;
        admitted.carry(hyper::upgrade::on(request).await.ok()?.into()).await;
        Some(())
    });
    Response::new(reply::whole(""))
}

pub(super) async fn forward(
    mut request: Request<Incoming>,
    endpoint: Endpoint,
    door: Arc<OpenDoor>,
) -> Reply {
    if door.permissions.secrets.as_ref().is_some_and(|secrets| secrets.alone_allow(&endpoint)) {
        return refuse(&door, &endpoint.to_string(), Relay::ONLY_HTTPS);
    }
    let Admitted { far, watch, forwarder } = match admit_for(Carries::PlainHttp, &endpoint, &door).await {
        Ok(admitted) => admitted,
        Err(reply) => return *reply,
    };
    upstream::strip_hop_by_hop(request.headers_mut());
    let path = request.uri().path_and_query().map_or("/", |path| path.as_str()).to_owned();
    let host = endpoint.to_string();
    let trace = watch.trace.clone();
    let drive = |connection| door.spawn(async move { watch.enforce(connection).await });
    let exchange = async {
        let host = host.trim_end_matches(":80");
        let target = forwarder.map(|proxy| proxy.address(&mut request, host, &path)).transpose()?;
        let response = upstream::send(far, request, host, &target.unwrap_or(path), drive).await?;
        let Some(proxy) = forwarder.filter(|proxy| proxy.must_screen(response.status())) else {
            return Ok(response
                .map(|body| reply::streamed(reply::traced(body, trace.clone()), door.clone(), &endpoint)));
        };
        let (head, body) = response.into_parts();
        let body = upstream::read_body(body, LARGEST_SCREENED).await?;
        proxy.screen(&head, &body).map(|()| Response::from_parts(head, reply::whole(body)))
    };
    exchange.await.unwrap_or_else(|error| reply::failed_on(&trace, &door, &endpoint, &error))
}

pub(super) async fn admit(endpoint: &Endpoint, door: &Arc<OpenDoor>) -> Result<Admitted, Box<Reply>> {
    admit_for(Carries::Stream, endpoint, door).await
}

/// Checks the name before resolving it, since a look-up can itself carry data out; then dials the very addresses that were checked.
async fn admit_for(
    carries: Carries,
    endpoint: &Endpoint,
    door: &Arc<OpenDoor>,
) -> Result<Admitted, Box<Reply>> {
    let policy = &door.permissions.policy;
    let target = endpoint.to_string();
    let asked = |reason: &str| {
        policy.trace(&target, Outcome::Asked);
        Box::new(refusal(door, &target, reason, ASKED))
    };
    let ruling = policy.rules.borrow().judge(endpoint);
    if ruling == Ruling::Unknown && policy.ask(endpoint, None) {
        return Err(asked(UNKNOWN));
    }
    if let Some(reason) = reason_against(ruling) {
        return Err(refuse(door, &target, &reason).into());
    }
    let failure = |error| Box::new(failed(door, endpoint, &error));
    let is_named = policy.rules.borrow().names(endpoint);
    let mut route = Route::find(endpoint, carries, is_named, Some(&policy.lookups)).await.map_err(failure)?;
    let checked = route.check(&policy.rules.borrow());
    if let Err(reason) = checked {
        let is_asked = is_named && policy.ask_for_one_of(route.addresses(), endpoint);
        return Err(if is_asked { asked(&reason) } else { refuse(door, &target, &reason).into() });
    }
    door.report(Event::Allowed(endpoint.clone()));
    let Connected { stream, address, forwarder } = route.connect().await.map_err(failure)?;
    let trace = policy.trace(&target, Outcome::Allowed);
    let watch = RuleWatch { endpoint: endpoint.clone(), address, trace: trace.shared(), door: door.clone() };
    Ok(Admitted { far: Traced { stream, trace }, watch, forwarder })
}

fn reason_against(ruling: Ruling) -> Option<String> {
    match ruling {
        Ruling::Allowed => None,
        Ruling::Denied(rule) => Some(format!("the rule {rule} denies it")),
        Ruling::OutsideBound(reason) => Some(reason.to_owned()),
        Ruling::Unknown => Some(UNKNOWN.to_owned()),
    }
}

fn refusal(door: &OpenDoor, target: &str, reason: &str, advice: &str) -> Reply {
    door.report(Event::Refused { target: target.to_owned(), reason: reason.to_owned() });
    reply::with_reason(
        plain(StatusCode::FORBIDDEN, &format!("{target} is refused: {reason}. {advice}")),
        advice,
    )
}

impl Admitted {
    /// Every stream goes through here, whether the program asked for a tunnel or simply connected.
    pub(super) async fn carry(self, near: Near) {
        let Self { mut far, watch, .. } = self;
        if let Some(relay) = Relay::to(&watch.endpoint, &watch.door, &watch.trace) {
            watch.enforce(relay.carry(near, far)).await;
            return;
        }
        if let Some(Err(error)) = watch.enforce(tunnel::carry(near, &mut far)).await {
            let reason = format!("the connection was cut: {}", error.kind());
            watch.trace.end_as(Outcome::Failed(reason.clone()));
            watch.door.report(Event::Failed { target: watch.endpoint.to_string(), reason });
        }
    }
}

impl RuleWatch {
    /// Runs `work`, unless the rules come to forbid the connection first.
    async fn enforce<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let against = |rules: &Rules| {
            reason_against(rules.judge(&self.endpoint))
                .or_else(|| rules.objection_at(&self.endpoint, self.address))
        };
        let mut rules = self.door.permissions.policy.rules.subscribe();
        let forbidden = async { against(&*rules.wait_for(|rules| against(rules).is_some()).await.ok()?) };
        tokio::select! {
            done = work => Some(done),
            Some(reason) = forbidden => {
                let reason = format!("closed, since {reason}");
                self.trace.end_as(Outcome::Refused(reason.clone()));
                self.door.report(Event::Refused { target: self.endpoint.to_string(), reason });
                None
            }
        }
    }
}
