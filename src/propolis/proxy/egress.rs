//! CONNECT tunnels and plain HTTP, to the hosts that a bee's rules allow, for as long as they do.

use std::net::SocketAddr;
use std::sync::Arc;

use hyper::body::Incoming;
use hyper::{Request, Response, StatusCode};
use tokio::net::TcpStream;

use super::lobby::Seat;
use super::trace::{Outcome, Trace, Traced};
use super::upstream::{self, Reply, failed, plain};
use super::{Endpoint, Event, Holder, Rules, Ruling, tunnel};

const UNKNOWN: &str = "it is not on this bee's allow list";

/// A connection that the rules have let through.
struct Admitted {
    far: Traced<TcpStream>,
    leash: Leash,
}

/// Ties an open connection to the rules that allowed it.
struct Leash {
    endpoint: Endpoint,
    address: SocketAddr,
    trace: Arc<Trace>,
    holder: Arc<Holder>,
}

pub(super) fn refuse(holder: &Holder, target: &str, reason: &str) -> Reply {
    holder.pass.policy.trace(target, Outcome::Refused(reason.to_owned()));
    refusal(holder, target, reason, "Only the operatrice can change that.")
}

pub(super) async fn tunnel(
    request: Request<Incoming>,
    endpoint: Endpoint,
    holder: Arc<Holder>,
    seat: Arc<Seat>,
) -> Reply {
    let Admitted { mut far, leash } = match admit(&endpoint, &holder).await {
        Ok(admitted) => admitted,
        Err(reply) => return *reply,
    };
    holder.spawn(async move {
        let _seat = seat;
        let carried = async { tunnel::carry(hyper::upgrade::on(request).await.ok()?, &mut far).await.err() };
        if let Some(error) = leash.hold(carried).await.flatten() {
            let reason = format!("the connection was cut: {}", error.kind());
            leash.trace.end_as(Outcome::Failed(reason.clone()));
            (leash.holder.pass.report)(Event::Failed { target: endpoint.to_string(), reason });
        }
    });
    Response::new(upstream::whole(""))
}

pub(super) async fn forward(
    mut request: Request<Incoming>,
    endpoint: Endpoint,
    holder: Arc<Holder>,
) -> Reply {
    let Admitted { far, leash } = match admit(&endpoint, &holder).await {
        Ok(admitted) => admitted,
        Err(reply) => return *reply,
    };
    upstream::strip_hop_by_hop(request.headers_mut());
    let path = request.uri().path_and_query().map_or("/", |path| path.as_str()).to_owned();
    let (host, trace) = (endpoint.to_string(), leash.trace.clone());
    let drive = |connection| holder.spawn(async move { leash.hold(connection).await });
    match upstream::send(far, request, host.trim_end_matches(":80"), &path, drive).await {
        Ok(response) => {
            response.map(|body| upstream::streamed(upstream::traced(body, trace), holder, &endpoint))
        }
        Err(error) => {
            trace.end_as(Outcome::Failed(format!("{error:#}")));
            upstream::report_failure(&holder, &endpoint, &error)
        }
    }
}

/// Checks the name before resolving it, since a look-up can itself carry data out; then dials the very addresses that were checked.
async fn admit(endpoint: &Endpoint, holder: &Arc<Holder>) -> Result<Admitted, Box<Reply>> {
    let (gate, target) = (&holder.pass.policy, endpoint.to_string());
    let ruling = gate.rules.borrow().judge(endpoint);
    if ruling == Ruling::Unknown && gate.ask(endpoint) {
        gate.trace(&target, Outcome::Asked);
        let sequel = "The operatrice has been asked to allow it: try again later, or do without.";
        return Err(refusal(holder, &target, UNKNOWN, sequel).into());
    }
    if let Some(reason) = reason_against(ruling) {
        return Err(refuse(holder, &target, &reason).into());
    }
    let failure = |error| Box::new(failed(holder, endpoint, &error));
    let mut addresses = upstream::resolve_within(endpoint, Some(&gate.lookups)).await.map_err(failure)?;
    let mut objections = Vec::new();
    addresses
        .retain(|address| gate.rules.borrow().objection(*address).map(|why| objections.push(why)).is_none());
    if let ([], [reason, ..]) = (&addresses[..], &objections[..]) {
        return Err(refuse(holder, &target, reason).into());
    }
    (holder.pass.report)(Event::Allowed(endpoint.clone()));
    let (stream, address) = upstream::dial_any(&addresses).await.map_err(failure)?;
    let tracing = gate.trace(&target, Outcome::Allowed);
    let leash =
        Leash { endpoint: endpoint.clone(), address, trace: tracing.shared(), holder: holder.clone() };
    Ok(Admitted { far: Traced { stream, tracing }, leash })
}

fn reason_against(ruling: Ruling) -> Option<String> {
    match ruling {
        Ruling::Allowed => None,
        Ruling::Denied(rule) => Some(format!("the rule {rule} denies it")),
        Ruling::OutsideBound(reason) => Some(reason.to_owned()),
        Ruling::Unknown => Some(UNKNOWN.to_owned()),
    }
}

fn refusal(holder: &Holder, target: &str, reason: &str, sequel: &str) -> Reply {
    (holder.pass.report)(Event::Refused { target: target.to_owned(), reason: reason.to_owned() });
    upstream::with_reason(
        plain(StatusCode::FORBIDDEN, &format!("{target} is refused: {reason}. {sequel}")),
        sequel,
    )
}

impl Leash {
    /// Runs `work`, unless the rules come to forbid the connection first.
    async fn hold<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let against = |rules: &Rules| {
            reason_against(rules.judge(&self.endpoint)).or_else(|| rules.objection(self.address))
        };
        let mut rules = self.holder.pass.policy.rules.subscribe();
        let forbidden = async { against(&*rules.wait_for(|rules| against(rules).is_some()).await.ok()?) };
        tokio::select! {
            done = work => Some(done),
            Some(reason) = forbidden => {
                let reason = format!("closed, since {reason}");
                self.trace.end_as(Outcome::Refused(reason.clone()));
                (self.holder.pass.report)(Event::Refused { target: self.endpoint.to_string(), reason });
                None
            }
        }
    }
}
