//! Carries one connection to a secret's host, request by request.
//! The program's connection and the server's open and close together, so the door never sends a request twice.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Error, anyhow};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, FusedFuture};
use hyper::body::Incoming;
use hyper::client::conn::http1::{self as client, SendRequest};
use hyper::header::{CONNECTION, HeaderValue, UPGRADE};
use hyper::server::conn::http1 as server;
use hyper::service::service_fn;
use hyper::upgrade::{self, OnUpgrade};
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;

use super::request;
use super::tls::{self, Stream, Unopened};
use crate::base::text;
use crate::propolis::door_access::Duplex;
use crate::propolis::proxy::endpoint::Endpoint;
use crate::propolis::proxy::event::Event;
use crate::propolis::proxy::grants::{Current, Secrets};
use crate::propolis::proxy::open_door::OpenDoor;
use crate::propolis::proxy::reply::{self, Reply};
use crate::propolis::proxy::trace::{Outcome, Trace};
use crate::propolis::proxy::tunnel::Near;

const LARGEST_HEAD: usize = 64 * 1024;

pub(in crate::propolis::proxy) struct Relay {
    secrets: Arc<Secrets>,
    host: Endpoint,
    door: Arc<OpenDoor>,
    trace: Arc<Trace>,
}

/// The server's side, between two requests.
struct Server {
    sender: tokio::sync::Mutex<SendRequest<Incoming>>,
    has_answered: AtomicBool,
    /// The server's connection ends early when it becomes a WebSocket, and the program's must then stay.
    is_upgrading: AtomicBool,
    upgrades: Mutex<Option<(OnUpgrade, OnUpgrade)>>,
}

impl Relay {
    pub const ONLY_HTTPS: &str = tls::ONLY_HTTPS;

    /// Nothing, for a host that no secret goes to.
    pub fn to(host: &Endpoint, door: &Arc<OpenDoor>, trace: &Arc<Trace>) -> Option<Self> {
        let secrets = door.permissions.secrets.clone().filter(|secrets| secrets.go_to(host))?;
        Some(Self { secrets, host: host.clone(), door: door.clone(), trace: trace.clone() })
    }

    /// A change to this host's secrets ends it, since a stream or a WebSocket outlasts the request that was judged.
    /// Boxed, so that plain tunnels do not carry its size.
    pub fn carry(&self, near: Near, far: impl Duplex + 'static) -> BoxFuture<'_, ()> {
        let rules = |current: &Current| {
            current.grants_at(&self.host).map(|grant| grant.rule.clone()).collect::<Vec<_>>()
        };
        let mut current = self.secrets.current.subscribe();
        let first = rules(&current.borrow());
        Box::pin(async move {
            tokio::select! {
                biased;
                () = current.wait_for(|current| first.is_empty() || rules(current) != first).map(drop) => {
                    self.refuse("closed, since its secrets have changed");
                }
                () = self.open(near, far) => {}
            }
        })
    }

    async fn open(&self, near: Near, far: impl Duplex + 'static) {
        let Some(config) = self.secrets.authority.server(&self.host) else { return };
        let near = match tls::accept(near, &self.host, config).await {
            Ok(near) => near,
            Err(Unopened::Left) => return,
            Err(Unopened::Refused(reason)) => return self.refuse(reason),
            Err(Unopened::Failed(reason)) => return drop(self.fail(&anyhow!(reason))),
        };
        let served = match tls::connect(far, &self.host).await {
            Ok(far) => self.relay(near, far).await,
            Err(error) => {
                let answer = service_fn(|_| async { Ok::<_, Infallible>(self.fail(&error)) });
                builder().serve_connection(TokioIo::new(near), answer).await
            }
        };
        if served.is_err_and(|error| error.is_parse()) {
            self.refuse("what it sent is not an HTTP/1.1 request with a head under 64 KiB");
        }
    }

    async fn relay(&self, near: Stream, far: Stream) -> hyper::Result<()> {
        let (sender, far) =
            client::Builder::new().preserve_header_case(true).handshake(TokioIo::new(far)).await?;
        let server = Server {
            sender: sender.into(),
            has_answered: false.into(),
            is_upgrading: false.into(),
            upgrades: Mutex::default(),
        };
        let answer = service_fn(|request| self.exchange(request, &server));
        let mut near = pin!(builder().serve_connection(TokioIo::new(near), answer).with_upgrades());
        let mut far = pin!(far.with_upgrades().fuse());
        loop {
            tokio::select! {
                served = &mut near => break served?,
                _ = &mut far, if !far.is_terminated() => if !server.is_upgrading.load(Relaxed) {
                    near.as_mut().graceful_shutdown();
                },
            }
        }
        let Some((ours, theirs)) = server.upgrades.lock().take() else { return Ok(()) };
        if !far.is_terminated() {
            far.await?;
        }
        let (mut near, mut far) = (TokioIo::new(ours.await?), TokioIo::new(theirs.await?));
        // A WebSocket says by itself whether it was cut.
        let _ = tokio::io::copy_bidirectional(&mut near, &mut far).await;
        Ok(())
    }

    /// An error closes the program's connection with no answer.
    async fn exchange(&self, mut request: Request<Incoming>, server: &Server) -> hyper::Result<Reply> {
        let prepared = request::prepare(&mut request, &self.host, &self.secrets.current.borrow());
        let echoes = match prepared {
            Ok(echoes) => echoes,
            Err(reason) => return Ok(self.refusal(&request, &reason)),
        };
        let ours = request.headers().contains_key(UPGRADE).then(|| upgrade::on(&mut request));
        server.is_upgrading.store(ours.is_some(), Relaxed);
        let mut sender = server.sender.lock().await;
        let sent = async { sender.ready().await.map(|()| sender.send_request(request))?.await };
        let mut response = match sent.await {
            Ok(response) => response,
            // The server closed an idle connection: clients know when they may then try again.
            Err(error) if server.has_answered.load(Relaxed) && !error.is_parse() => return Err(error),
            Err(error) => return Ok(self.fail(&error.into())),
        };
        server.has_answered.store(true, Relaxed);
        match (response.status() == StatusCode::SWITCHING_PROTOCOLS, ours) {
            (true, Some(ours)) => *server.upgrades.lock() = Some((ours, upgrade::on(&mut response))),
            (true, None) => {
                return Ok(self.fail(&anyhow!("it switched to a protocol that was not asked for")));
            }
            (false, _) => server.is_upgrading.store(false, Relaxed),
        }
        echoes.scrub(&mut response);
        Ok(response.map(|body| {
            reply::streamed(reply::traced(body, self.trace.clone()), self.door.clone(), &self.host)
        }))
    }

    fn refusal(&self, request: &Request<Incoming>, reason: &Error) -> Reply {
        let asked = text::shorten(&format!("{} {}", request.method(), request.uri().path()), 200);
        self.refuse(&format!("{asked}: {reason}"));
        let message = format!("{asked} on {} is refused: {reason}. No secret was sent.", self.host);
        let phrase = text::shorten(&reason.to_string(), 300);
        last(reply::with_reason(reply::plain(StatusCode::FORBIDDEN, &message), &phrase))
    }

    fn refuse(&self, reason: &str) {
        self.trace.end_as(Outcome::Refused(reason.to_owned()));
        self.door.report(Event::Refused { target: self.host.to_string(), reason: reason.to_owned() });
    }

    fn fail(&self, error: &Error) -> Reply {
        last(reply::failed_on(&self.trace, &self.door, &self.host, error))
    }
}

fn builder() -> server::Builder {
    let mut builder = server::Builder::new();
    builder.preserve_header_case(true).auto_date_header(false).max_header_size(LARGEST_HEAD);
    builder
}

fn last(mut reply: Reply) -> Reply {
    reply.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    reply
}
