//! Leads an enclos's DNS and outgoing TCP to the door, for programs that know nothing of proxies.
//! Nothing inside ever has a capability, and no route that it adds leaves the enclos's own loopback.
//!
//! The entry opens blank sockets in the enclos's network, and hands them over. The kernel checks the rights of whoever
//! uses a socket, and the supervisor owns the enclos's user namespace, so it can bind them and set the routes from outside.

#[cfg(target_os = "linux")]
mod netlink;
#[cfg(target_os = "linux")]
mod routes;

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::net::{Ipv4Addr, SocketAddrV4};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream as StdUnixStream;

use anyhow::{Context, Result, anyhow};
use nix::errno::Errno;
use nix::sys::socket::{AddressFamily, Backlog, SockFlag, SockType, SockaddrIn, bind, listen, socket};
use tokio::net::{TcpListener, UdpSocket, UnixStream};

use super::lifeline;
use crate::propolis::door_access::{OWN_ADDRESS, TransparentSockets};

/// Also where a resolver looks when it has no settings.
const NAME_SERVER: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::LOCALHOST, 53);
/// On a port that only root could take, so that it costs the program's own servers none.
const CATCHER: SocketAddrV4 = SocketAddrV4::new(OWN_ADDRESS, 1);

/// The entry's wait for the supervisor.
pub struct Pending(PipeReader);

/// The entry's half. With no sockets to hand, it sends the number of the error.
pub fn offer(lifeline: &StdUnixStream) -> Result<Pending> {
    let (pending, done) = io::pipe()?;
    let (code, mut handed) = match blank_sockets() {
        Ok(sockets) => (0, sockets),
        Err(error) => (error as u8, Vec::new()),
    };
    handed.push(done.into());
    lifeline::hand(lifeline, code, &handed)?;
    Ok(Pending(pending))
}

impl Pending {
    pub fn wait(mut self) -> Result<()> {
        self.0.read_exact(&mut [0]).context("the supervisor did not set the network up")
    }
}

fn blank_sockets() -> nix::Result<Vec<OwnedFd>> {
    let blank = |kind| socket(AddressFamily::Inet, kind, SockFlag::empty(), None);
    let [routing, filter] = routes::sockets()?;
    Ok(vec![routing, filter, blank(SockType::Stream)?, blank(SockType::Datagram)?, blank(SockType::Stream)?])
}

/// The supervisor's half. The outer error is a broken launch; with the inner one the enclos goes on with the proxy alone.
pub async fn accept(lifeline: &UnixStream) -> Result<Result<TransparentSockets>> {
    let (code, mut handed) = lifeline::take(lifeline).await?;
    let mut done = PipeWriter::from(handed.pop().context("it handed nothing over")?);
    // The kernel may have to wait for a lock, or to load a module.
    let task = tokio::task::spawn_blocking(move || {
        let sockets = <[OwnedFd; 5]>::try_from(handed).map_err(|_| {
            anyhow!(
                "the kernel refuses a socket for nftables or for routes ({})",
                Errno::from_raw(code.into()).desc()
            )
        });
        let sockets = sockets.and_then(set_up);
        done.write_all(&[0]).map(|()| sockets)
    });
    Ok(task.await??)
}

/// The routes come last, so that a failure leaves a network in which nothing but the proxy answers.
fn set_up([routing, filter, catcher, datagrams, streams]: [OwnedFd; 5]) -> Result<TransparentSockets> {
    routes::catch(&routing, &filter, &catcher, CATCHER)?;
    for (socket, address) in [(&catcher, CATCHER), (&datagrams, NAME_SERVER), (&streams, NAME_SERVER)] {
        bind(socket.as_raw_fd(), &SockaddrIn::from(address))
            .with_context(|| format!("the door cannot listen on {address} in the enclos"))?;
    }
    let datagrams = std::net::UdpSocket::from(datagrams);
    datagrams.set_nonblocking(true)?;
    let sockets = TransparentSockets {
        connections: listening(catcher)?,
        dns_datagrams: UdpSocket::from_std(datagrams)?,
        dns_streams: listening(streams)?,
    };
    routes::add(&routing)?;
    Ok(sockets)
}

fn listening(socket: OwnedFd) -> Result<TcpListener> {
    listen(&socket, Backlog::MAXCONN)?;
    let listener = std::net::TcpListener::from(socket);
    listener.set_nonblocking(true)?;
    Ok(TcpListener::from_std(listener)?)
}

/// Only Linux gives an enclos a network of its own.
#[cfg(not(target_os = "linux"))]
mod routes {
    use super::{Errno, OwnedFd, Result, SocketAddrV4};

    pub fn sockets() -> nix::Result<[OwnedFd; 2]> {
        Err(Errno::ENOSYS)
    }

    pub fn catch(_: &OwnedFd, _: &OwnedFd, _: &OwnedFd, _: SocketAddrV4) -> Result<()> {
        Err(Errno::ENOSYS.into())
    }

    pub fn add(_: &OwnedFd) -> Result<()> {
        Err(Errno::ENOSYS.into())
    }
}
