//! The door for programs that know nothing of proxies: their DNS, and the connections that they open.
//! A look-up decides nothing: the verdict is taken at each connection, as for a tunnel.

mod dns;
mod names;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Once};
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{sleep, timeout};

use self::dns::{Directory, LARGEST_QUERY};
use self::names::{MOST_NAMES, Names};
use super::endpoint::Endpoint;
use super::event::Event;
use super::open_door::OpenDoor;
use super::tunnel::Near;
use super::{admission, egress};
use crate::base::random;
use crate::propolis::door_access::{Duplex, TransparentSockets};

const DNS_IDLE: Duration = Duration::from_secs(10);
/// After an error, most likely a lack of descriptors, which others need time to close.
const PAUSE: Duration = Duration::from_millis(100);

/// One door's, for all the launches that use it.
pub(super) struct Transparent {
    door: Arc<OpenDoor>,
    names: Mutex<Names>,
    said_full: Once,
}

impl Transparent {
    pub fn new(door: Arc<OpenDoor>) -> Result<Arc<Self>> {
        let names = Names::new(u32::from_ne_bytes(random::bytes()?));
        Ok(Arc::new(Self { door, names: Mutex::new(names), said_full: Once::new() }))
    }

    pub fn serve(self: &Arc<Self>, sockets: Result<TransparentSockets>) {
        match sockets {
            Ok(TransparentSockets { connections, dns_datagrams, dns_streams }) => {
                self.door.spawn(self.clone().accept(connections, Self::carry));
                self.door.spawn(self.clone().accept(dns_streams, Self::answer_stream));
                self.door.spawn(self.clone().answer_datagrams(dns_datagrams));
            }
            Err(error) => self.door.report(Event::Failed {
                target: "programs that ignore the proxy variables".to_owned(),
                reason: format!("{error:#}"),
            }),
        }
    }

    /// A refusal closes the stream unanswered.
    pub fn serve_dialled(self: Arc<Self>, dialled: SocketAddr, stream: Box<dyn Duplex>) {
        let Ok(place) = admission::take_place(&self.door) else { return };
        self.door.clone().spawn(holding(place, async move {
            let admitted = egress::admit(&self.destination(dialled)?, &self.door).await.ok()?;
            admitted.carry(Near::Other(stream)).await;
            Some(())
        }));
    }

    pub fn look_up(&self, query: &[u8]) -> Option<Vec<u8>> {
        dns::answer(query.get(..query.len().min(LARGEST_QUERY.into()))?, self)
    }

    /// The socket can only be reached from this door's enclos, so it asks for no token.
    async fn accept<F>(self: Arc<Self>, listener: TcpListener, serve: fn(Arc<Self>, TcpStream) -> F)
    where
        F: Future<Output = Option<()>> + Send + 'static,
    {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                sleep(PAUSE).await;
                continue;
            };
            match admission::take_place(&self.door) {
                Ok(place) => self.door.spawn(holding(place, serve(self.clone(), stream))),
                Err(_) => reset(stream),
            }
        }
    }

    async fn carry(self: Arc<Self>, stream: TcpStream) -> Option<()> {
        let admitted = match self.destination(stream.local_addr().ok()?) {
            Some(endpoint) => egress::admit(&endpoint, &self.door).await.ok(),
            None => None,
        };
        match admitted {
            Some(admitted) => {
                let _ = stream.set_nodelay(true);
                admitted.carry(Near::Tcp(stream, Vec::new())).await;
            }
            // The log has the cause: this client's protocol is unknown, so no words would suit it.
            None => reset(stream),
        }
        Some(())
    }

    /// Nothing, once the refusal is logged.
    fn destination(&self, dialled: SocketAddr) -> Option<Endpoint> {
        let endpoint = match dialled {
            SocketAddr::V4(place) if Names::is_reserved(*place.ip()) => {
                self.name(*place.ip()).and_then(|name| Endpoint::new(&name, place.port()))
            }
            _ => Endpoint::new(&dialled.ip().to_string(), dialled.port()),
        };
        if endpoint.is_none() {
            let reason = "that address stands for no name in this cycle; look the name up again";
            egress::refuse(&self.door, &dialled.to_string(), reason);
        }
        endpoint
    }

    async fn answer_datagrams(self: Arc<Self>, socket: UdpSocket) {
        let mut query = vec![0; LARGEST_QUERY.into()];
        loop {
            let Ok((length, asker)) = socket.recv_from(&mut query).await else {
                sleep(PAUSE).await;
                continue;
            };
            if let Some(answer) = dns::answer(&query[..length], &*self) {
                let _ = socket.send_to(&answer, asker).await;
            }
        }
    }

    async fn answer_stream(self: Arc<Self>, mut stream: TcpStream) -> Option<()> {
        let _ = stream.set_nodelay(true);
        loop {
            let exchange = async {
                let length = stream.read_u16().await.ok().filter(|length| *length <= LARGEST_QUERY)?;
                let mut query = vec![0; length.into()];
                stream.read_exact(&mut query).await.ok()?;
                let answer = dns::answer(&query, &*self)?;
                stream.write_all(&[&(answer.len() as u16).to_be_bytes(), &answer[..]].concat()).await.ok()
            };
            timeout(DNS_IDLE, exchange).await.ok()??;
        }
    }
}

impl Directory for Transparent {
    fn address(&self, name: &str) -> Option<Ipv4Addr> {
        let rules = &self.door.permissions.policy.rules;
        let address = self.names.lock().address(name, || rules.borrow().spells_out(name));
        if address.is_none() {
            self.said_full.call_once(|| {
                let reason = format!(
                    "this cycle has looked up {MOST_NAMES} names; a new one now needs an allow rule that names it exactly"
                );
                self.door.report(Event::Refused { target: "a look-up".to_owned(), reason });
            });
        }
        address
    }

    fn name(&self, address: Ipv4Addr) -> Option<Arc<str>> {
        self.names.lock().name(address)
    }
}

async fn holding<T>(_place: OwnedSemaphorePermit, work: impl Future<Output = T>) -> T {
    work.await
}

/// A plain close would read as an empty answer.
fn reset(stream: TcpStream) {
    let _ = stream.set_zero_linger();
}
