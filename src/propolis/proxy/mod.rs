//! The door: one HTTP service that carries a cycle's egress and model calls, keyed by the cycle's token.
//! It denies by default, and adds a key only on the model's own paths.

mod answer;
mod calls;
mod dialect;
mod egress;
mod endpoint;
mod fetch;
#[cfg(test)]
pub mod fuzz;
mod lobby;
mod meter;
mod model;
mod policy;
mod presets;
mod rules;
mod service;
mod trace;
mod tunnel;
mod upstream;
mod usage;

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, UnixListener};
use tokio_util::sync::CancellationToken;

pub use answer::cap_reset;
pub use calls::{CallEvent, Clearance, TOOL_PATH};
pub use dialect::{Call, Dialect, Step};
pub use endpoint::Endpoint;
pub use fetch::Fetch;
pub use model::{MODEL_PREFIX, Provider};
pub use policy::{EgressEvent, EgressPolicy};
pub use presets::REGISTRY_PRESETS;
pub use rules::{Bound, Rule, Rules, Ruling};
pub use trace::{Outcome, Trace};
pub use usage::Tokens;

use self::lobby::Lobby;
use crate::base::random;
use crate::model::sceau;
use crate::propolis::door_access::{DoorAccess, DoorServer};

/// What a door has seen.
#[derive(Debug)]
pub enum Event {
    Allowed(Endpoint),
    Refused {
        target: String,
        reason: String,
    },
    /// It was allowed, and did not work.
    Failed {
        target: String,
        reason: String,
    },
    /// A model call or a tool call, which needs an answer or a count.
    Call(CallEvent),
}

/// What one token allows.
pub struct Permissions {
    pub policy: Arc<EgressPolicy>,
    pub provider: Option<Provider>,
    /// The door's address as the enclos sees it.
    pub address: SocketAddr,
    pub report: Box<dyn Fn(Event) + Send + Sync>,
}

struct Holder {
    pass: Permissions,
    closed: CancellationToken,
}

impl Holder {
    /// Runs a task that must not outlive the cycle.
    fn spawn(&self, task: impl Future<Output: Send> + Send + 'static) {
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(task));
    }
}

/// Holders by the hash of their token, so that a look-up takes no time that depends on the token.
#[derive(Clone, Default)]
struct Holders(Arc<Mutex<HashMap<String, Arc<Holder>>>>);

impl Holders {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, Arc<Holder>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn find(&self, token: &str) -> Option<Arc<Holder>> {
        self.lock().get(&sceau::sha256(token)).cloned()
    }
}

#[derive(Clone)]
pub struct Proxy {
    pub address: SocketAddr,
    holders: Holders,
}

/// One cycle's way out. Dropping it kills the token and closes its connections.
pub struct Door {
    pub access: DoorAccess,
    holders: Holders,
    /// Only its own holder.
    alone: Holders,
    closed: CancellationToken,
}

impl Proxy {
    pub async fn listen(port: u16) -> Result<Self> {
        let listener = bind(port).with_context(|| {
            format!("the proxy cannot listen on 127.0.0.1:{port}; `opencomb config set proxy.port 0` picks a free port")
        })?;
        let proxy = Self { address: listener.local_addr()?, holders: Holders::default() };
        tokio::spawn(serve_tcp(listener, proxy.holders.clone(), CancellationToken::new()));
        Ok(proxy)
    }

    /// The new token works on the TCP port and on `socket`, where no other token does.
    pub fn open(&self, pass: Permissions, socket: &Path) -> Result<Door> {
        let listener =
            UnixListener::bind(socket).with_context(|| format!("cannot listen on {}", socket.display()))?;
        let token = hex::encode(random::bytes::<24>()?);
        let own_hosts = pass.policy.own_hosts();
        let holder = Arc::new(Holder { pass, closed: CancellationToken::new() });
        let alone = Holders::default();
        for holders in [&self.holders, &alone] {
            holders.lock().insert(sceau::sha256(&token), holder.clone());
        }
        let accept = async move || Ok(listener.accept().await?.0);
        holder.spawn(serve(accept, alone.clone(), holder.closed.clone()));
        let server = Arc::new(OwnServer { alone: alone.clone(), closed: holder.closed.clone() });
        let access = DoorAccess { address: holder.pass.address, token, own_hosts, server };
        Ok(Door { access, holders: self.holders.clone(), alone, closed: holder.closed.clone() })
    }
}

/// Serves one door alone.
struct OwnServer {
    alone: Holders,
    closed: CancellationToken,
}

impl DoorServer for OwnServer {
    fn serve(&self, listener: TcpListener) {
        let served = serve_tcp(listener, self.alone.clone(), self.closed.clone());
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(served));
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        self.holders.lock().remove(&sceau::sha256(&self.access.token));
        self.alone.lock().clear();
        self.closed.cancel();
    }
}

/// With room for a burst: the usual backlog of 128 would make a client wait a second.
fn bind(port: u16) -> std::io::Result<TcpListener> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    socket.listen(4096)
}

async fn serve_tcp(listener: TcpListener, holders: Holders, closed: CancellationToken) {
    let accept = async move || {
        let (stream, _) = listener.accept().await?;
        let _ = stream.set_nodelay(true);
        Ok(stream)
    };
    serve(accept, holders, closed).await
}

async fn serve<S>(accept: impl AsyncFn() -> std::io::Result<S>, holders: Holders, closed: CancellationToken)
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let lobby = Lobby::default();
    loop {
        match accept().await {
            Ok(stream) => {
                let leave = closed.child_token();
                let connection = service::converse(stream, holders.clone(), lobby.enter(leave.clone()));
                tokio::spawn(leave.run_until_cancelled_owned(connection));
            }
            // Out of descriptors, most likely: give others time to close theirs.
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}
