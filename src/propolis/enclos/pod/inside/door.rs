//! The door's listeners in the pod. Each connection and each look-up becomes a stream to the supervisor.
//! It reads none of their bytes.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream, UdpSocket};
use tokio::sync::Semaphore;
use tokio::time::sleep;

use crate::propolis::enclos::inside::RELAY;
use crate::propolis::enclos::pod::link::{Link, Stream};
use crate::propolis::enclos::pod::wire::{CATCHER_PORT, Call, DNS_PORT};

/// More than the door allows, so that its own refusal is heard, and fewer than the link does.
const MOST_AT_ONCE: usize = 1536;
const LARGEST_QUERY: usize = 4096;
const CHUNK: usize = 16 << 10;

pub struct Door {
    relay: TcpListener,
    /// Gets each connection that the packet filter turns back.
    pub catcher: TcpListener,
    dns: UdpSocket,
    places: Arc<Semaphore>,
}

impl Door {
    pub async fn listen() -> Result<Self> {
        let listen = |port| {
            let socket = TcpSocket::new_v4()?;
            socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
            socket.listen(4096)
        };
        let (_, most) = nix::sys::resource::getrlimit(nix::sys::resource::Resource::RLIMIT_NOFILE)?;
        nix::sys::resource::setrlimit(nix::sys::resource::Resource::RLIMIT_NOFILE, most, most)?;
        Ok(Self {
            relay: listen(RELAY.port())?,
            catcher: listen(CATCHER_PORT)?,
            dns: UdpSocket::bind((Ipv4Addr::LOCALHOST, DNS_PORT)).await?,
            places: Semaphore::new(MOST_AT_ONCE).into(),
        })
    }

    pub async fn serve(self: Arc<Self>, link: Link) -> Result<()> {
        let mut query = vec![0; LARGEST_QUERY];
        loop {
            let (place, link) = (self.places.clone().acquire_owned().await?, link.clone());
            let accepted = tokio::select! {
                accepted = self.relay.accept() => accepted.map(|(client, _)| (client, Ok(Call::Door))),
                accepted = self.catcher.accept() => accepted.map(|(client, _)| {
                    let call = dialled(&client).map(Call::Dialled);
                    (client, call)
                }),
                Ok((length, asker)) = self.dns.recv_from(&mut query) => {
                    let (call, door) = (Call::LookUp(query[..length].to_vec()), self.clone());
                    tokio::spawn(async move {
                        let answer = link.ask::<Option<Vec<u8>>>(&call).await.ok()??;
                        door.dns.send_to(&answer, asker).await.ok().map(|_| drop(place))
                    });
                    continue;
                }
            };
            match accepted {
                Ok((client, call)) => drop(tokio::spawn(async move {
                    carry(client, link.open(&call?).await?).await.map(|()| drop(place))
                })),
                // Out of descriptors, most likely: give others time to close theirs.
                Err(_) => sleep(Duration::from_millis(100)).await,
            }
        }
    }
}

/// A stream that the door refused or cut resets its connection, since a plain close would read as a whole answer.
async fn carry(mut client: TcpStream, mut stream: Stream) -> Result<()> {
    let _ = client.set_nodelay(true);
    let (mut from_client, mut to_client) = client.split();
    let (mut from_door, mut to_door) = tokio::io::split(&mut stream);
    let out = async {
        tokio::io::copy(&mut from_client, &mut to_door).await?;
        to_door.shutdown().await
    };
    let back = async {
        let mut chunk = vec![0; CHUNK];
        while let length @ 1.. = from_door.read(&mut chunk).await? {
            to_client.write_all(&chunk[..length]).await?;
        }
        std::io::Result::Ok(())
    };
    let has_client_ended = {
        let (mut out, mut back) = (std::pin::pin!(out), std::pin::pin!(back));
        tokio::select! {
            carried = &mut back => carried.map(|()| false)?,
            _ = &mut out => back.await.map(|()| true)?,
        }
    };
    match (has_client_ended, stream.get_ref().is_closed()) {
        (true, _) => Ok(()),
        (false, true) => Ok(client.set_zero_linger()?),
        (false, false) => {
            client.shutdown().await?;
            tokio::io::copy(&mut client, &mut stream).await?;
            Ok(stream.shutdown().await?)
        }
    }
}

#[cfg(target_os = "linux")]
fn dialled(client: &TcpStream) -> Result<SocketAddr> {
    use nix::sys::socket::{SockaddrIn, getsockopt, sockopt};
    let address = SockaddrIn::from(getsockopt(client, sockopt::OriginalDst)?);
    Ok((address.ip(), address.port()).into())
}

/// A pod is always on Linux.
#[cfg(not(target_os = "linux"))]
fn dialled(client: &TcpStream) -> Result<SocketAddr> {
    Ok(client.local_addr()?)
}
