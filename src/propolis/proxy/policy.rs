//! One door's rules as they stand now, and its share of the proxy.
//! Only the supervisor changes them, which it may do while the cycle runs.

use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};

use super::endpoint::Endpoint;
use super::route::{Carries, Route};
use super::rules::{Rules, Ruling};
use super::trace::{OpenTrace, Outcome, Trace};

pub(super) const MOST_CONNECTIONS: usize = 1024;
/// A look-up holds a thread of a pool that all doors share.
const MOST_LOOKUPS: usize = 16;
const MOST_REQUESTS: usize = 32;

/// What a policy tells whoever watches over it.
pub enum EgressEvent {
    /// A connection, or an attempt at one. The trace goes on changing while it is open.
    Connection(Arc<Trace>),
    /// A host that no rule names, the first time that this door is asked for it.
    Unknown {
        host: Endpoint,
        /// The allowed name that leads to it, if it is a private address.
        address_of: Option<String>,
    },
}

pub struct EgressPolicy {
    pub(super) rules: watch::Sender<Rules>,
    pub(super) places: Arc<Semaphore>,
    pub(super) lookups: Arc<Semaphore>,
    hosts: Mutex<Hosts>,
    watcher: Box<dyn Fn(EgressEvent) + Send + Sync>,
}

#[derive(Default)]
struct Hosts {
    asked: Vec<Endpoint>,
    granted: Vec<Endpoint>,
}

impl EgressPolicy {
    pub fn new(rules: Rules, watcher: impl Fn(EgressEvent) + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self {
            rules: watch::Sender::new(rules),
            places: Arc::new(Semaphore::new(MOST_CONNECTIONS)),
            lookups: Arc::new(Semaphore::new(MOST_LOOKUPS)),
            hosts: Mutex::default(),
            watcher: Box::new(watcher),
        })
    }

    /// Open connections that the new rules forbid are closed.
    pub fn set_rules(&self, mut rules: Rules) {
        let mut hosts = self.hosts.lock();
        // A host that is decided no longer waits, and can be asked for again if its rule goes.
        hosts.asked.retain(|host| rules.judge(host) == Ruling::Unknown);
        rules.allow.extend(hosts.granted.iter().cloned().map(Into::into));
        self.rules.send_replace(rules);
    }

    /// Allows a host for as long as this door is open.
    pub fn grant(&self, endpoint: &Endpoint) {
        let mut hosts = self.hosts.lock();
        hosts.asked.retain(|host| host != endpoint);
        hosts.granted.push(endpoint.clone());
        self.rules.send_modify(|rules| rules.allow.push(endpoint.clone().into()));
    }

    pub fn awaits(&self, endpoint: &Endpoint) -> bool {
        self.hosts.lock().asked.contains(endpoint)
    }

    pub fn own_hosts(&self) -> Vec<&'static str> {
        self.rules.borrow().own_hosts()
    }

    /// For a name that has just been allowed: if it still cannot be reached, asks for its private address too.
    pub async fn ask_for_address(&self, name: &Endpoint) {
        if self.rules.borrow().judge(name) == Ruling::Allowed
            && let Ok(mut route) = Route::find(name, Carries::Stream, true, Some(&self.lookups)).await
        {
            let checked = route.check(&self.rules.borrow());
            if checked.is_err() {
                self.ask_for_one_of(route.addresses(), name);
            }
        }
    }

    /// One of a name's addresses is enough to reach it. None is asked for once the operatrice has denied one.
    pub(super) fn ask_for_one_of(&self, addresses: &[SocketAddr], name: &Endpoint) -> bool {
        let is_denied =
            |at: &SocketAddr| matches!(self.rules.borrow().judge(&(*at).into()), Ruling::Denied(_));
        let chosen = addresses.iter().min().filter(|_| !addresses.iter().any(is_denied));
        chosen.is_some_and(|address| self.ask(&(*address).into(), Some(&name.host)))
    }

    /// Says whether the operatrice now has a request for it.
    pub(super) fn ask(&self, endpoint: &Endpoint, address_of: Option<&str>) -> bool {
        let mut hosts = self.hosts.lock();
        if hosts.asked.contains(endpoint) {
            return true;
        }
        let room = hosts.asked.len() < MOST_REQUESTS;
        if room {
            hosts.asked.push(endpoint.clone());
            (self.watcher)(EgressEvent::Unknown {
                host: endpoint.clone(),
                address_of: address_of.map(str::to_owned),
            });
        }
        room
    }

    /// The connection reads as open until the result is dropped.
    pub(super) fn trace(&self, target: &str, outcome: Outcome) -> OpenTrace {
        let trace = OpenTrace::new(target, outcome);
        (self.watcher)(EgressEvent::Connection(trace.shared()));
        trace
    }
}
