//! The proxy's listeners, and the opening and closing of each cycle's door.
//! It reads no request: `service` does.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::net::{TcpListener, TcpSocket, UnixListener};
use tokio_util::sync::CancellationToken;

use super::admission::Unauthenticated;
use super::open_door::{OpenDoor, OpenDoors, Permissions};
use super::service;
use super::transparent::Transparent;
use crate::base::random;
use crate::propolis::door_access::{DoorAccess, DoorServer, Duplex, TransparentSockets};

#[derive(Clone)]
pub struct Proxy {
    pub address: SocketAddr,
    doors: OpenDoors,
}

/// One cycle's way out. Dropping it kills the token and closes its connections.
pub struct Door {
    pub access: DoorAccess,
    doors: OpenDoors,
    /// Only this one, for its own listeners.
    alone: OpenDoors,
    closed: CancellationToken,
    _transparent: Arc<Transparent>,
}

impl Proxy {
    pub async fn listen(port: u16) -> Result<Self> {
        let listener = bind(port).with_context(|| {
            format!("the proxy cannot listen on 127.0.0.1:{port}; `opencomb config set proxy.port 0` picks a free port")
        })?;
        let proxy = Self { address: listener.local_addr()?, doors: OpenDoors::default() };
        tokio::spawn(serve_tcp(listener, proxy.doors.clone(), CancellationToken::new()));
        Ok(proxy)
    }

    /// The new token works on the TCP port and on `socket`, where no other token does.
    pub fn open(&self, permissions: Permissions, socket: &Path) -> Result<Door> {
        let listener =
            UnixListener::bind(socket).with_context(|| format!("cannot listen on {}", socket.display()))?;
        let token = hex::encode(random::bytes::<24>()?);
        let own_hosts = permissions.policy.own_hosts();
        let door = OpenDoor::new(permissions);
        let alone = OpenDoors::default();
        self.doors.insert(&token, door.clone());
        alone.insert(&token, door.clone());
        let accept = async move || Ok(listener.accept().await?.0);
        door.spawn(serve(accept, alone.clone(), door.closed.clone()));
        let transparent = Transparent::new(door.clone())?;
        let server = Arc::new(OwnServer {
            alone: alone.clone(),
            closed: door.closed.clone(),
            unauthenticated: Unauthenticated::default(),
            transparent: Arc::downgrade(&transparent),
        });
        let placeholders = door.permissions.secrets.as_ref().map(|secrets| secrets.placeholders.clone());
        let access = DoorAccess { address: door.permissions.address, token, own_hosts, server, placeholders };
        Ok(Door {
            access,
            doors: self.doors.clone(),
            alone,
            closed: door.closed.clone(),
            _transparent: transparent,
        })
    }
}

/// Serves one door alone.
struct OwnServer {
    alone: OpenDoors,
    closed: CancellationToken,
    unauthenticated: Unauthenticated,
    /// Weak, so that a copy of the access does not keep a closed door and its cycle in memory.
    transparent: Weak<Transparent>,
}

impl DoorServer for OwnServer {
    fn serve(&self, listener: TcpListener) {
        let served = serve_tcp(listener, self.alone.clone(), self.closed.clone());
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(served));
    }

    fn serve_transparent(&self, sockets: Result<TransparentSockets>) {
        if let Some(transparent) = self.transparent.upgrade() {
            transparent.serve(sockets);
        }
    }

    fn serve_stream(&self, stream: Box<dyn Duplex>) {
        attend(stream, &self.alone, &self.unauthenticated, &self.closed);
    }

    fn serve_dialled(&self, dialled: SocketAddr, stream: Box<dyn Duplex>) {
        if let Some(transparent) = self.transparent.upgrade() {
            transparent.serve_dialled(dialled, stream);
        }
    }

    fn look_up(&self, query: &[u8]) -> Option<Vec<u8>> {
        self.transparent.upgrade()?.look_up(query)
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        self.doors.remove(&self.access.token);
        self.alone.remove(&self.access.token);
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

async fn serve_tcp(listener: TcpListener, doors: OpenDoors, closed: CancellationToken) {
    let accept = async move || {
        let (stream, _) = listener.accept().await?;
        let _ = stream.set_nodelay(true);
        Ok(stream)
    };
    serve(accept, doors, closed).await
}

async fn serve<S>(accept: impl AsyncFn() -> std::io::Result<S>, doors: OpenDoors, closed: CancellationToken)
where
    S: Duplex + 'static,
{
    let unauthenticated = Unauthenticated::default();
    loop {
        match accept().await {
            Ok(stream) => attend(stream, &doors, &unauthenticated, &closed),
            // Out of descriptors, most likely: give others time to close theirs.
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}

fn attend(
    stream: impl Duplex + 'static,
    doors: &OpenDoors,
    unauthenticated: &Unauthenticated,
    closed: &CancellationToken,
) {
    let leave = closed.child_token();
    let connection = service::serve_connection(stream, doors.clone(), unauthenticated.enter(leave.clone()));
    tokio::spawn(leave.run_until_cancelled_owned(connection));
}
