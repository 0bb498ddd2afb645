//! A pod that only listens, for another pod's probe to aim at.
//! It answers one byte, reads nothing, and ends by itself.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use anyhow::Result;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, UdpSocket};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::sleep;

use crate::propolis::enclos::conformance::probe::GREETING;
use crate::propolis::enclos::pod::wire::NEIGHBOUR_PORT;

pub async fn run(lifetime: Duration) -> Result<()> {
    // The first takes both families, where there are two.
    let any: [SocketAddr; 2] =
        [(Ipv6Addr::UNSPECIFIED, NEIGHBOUR_PORT).into(), (Ipv4Addr::UNSPECIFIED, NEIGHBOUR_PORT).into()];
    let (connections, datagrams) = (TcpListener::bind(&any[..]).await?, UdpSocket::bind(&any[..]).await?);
    let (mut termination, mut end) = (signal(SignalKind::terminate())?, std::pin::pin!(sleep(lifetime)));
    let mut question = [0; 64];
    loop {
        tokio::select! {
            Ok((mut stream, _)) = connections.accept() => drop(stream.write_u8(GREETING).await),
            Ok((_, asker)) = datagrams.recv_from(&mut question) => drop(datagrams.send_to(&[GREETING], asker).await),
            _ = termination.recv() => return Ok(()),
            () = &mut end => return Ok(()),
        }
    }
}
