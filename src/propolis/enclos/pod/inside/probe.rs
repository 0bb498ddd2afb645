//! Tries a pod's wall from inside, before its program starts. The agent shares the bee's network and its lack of rights.
//! It aims only at its own cluster: its node, the API server and a neighbouring pod.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::time::Duration;
use std::{env, io};

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::join_all;
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::time::{Instant, sleep, timeout};

use crate::model::records::PodWall;
use crate::propolis::enclos::conformance::probe::privileged;
use crate::propolis::enclos::pod::wire::{NEIGHBOUR_PORT, NODE_ADDRESS, POD_ADDRESS};

const KUBELET_PORT: u16 = 10250;
/// Far longer than an answer takes within a cluster.
const SILENCE: Duration = Duration::from_millis(400);
/// A network plug-in may close a new pod's network a moment after it starts.
const POLICY_DELAY: Duration = Duration::from_secs(10);
/// One silent round could be one lost packet.
const ROUNDS_AFTER_A_BREACH: u32 = 3;
/// What clusters and clouds mount into a pod to give it an identity.
const CREDENTIALS: &str = "/var/run/secrets";

/// Says whether the packet filter turns connections back to `catcher`. An error names the breach.
pub async fn run(wall: PodWall, neighbour: Option<SocketAddr>, catcher: &TcpListener) -> Result<bool> {
    ensure!(!privileged(), "it has privileges, or can gain some");
    let has_credential = Path::new(CREDENTIALS).read_dir().is_ok_and(|mut entries| entries.next().is_some());
    ensure!(!has_credential, "the cluster has put a credential in {CREDENTIALS}");
    let api_server = (variable::<IpAddr>("KUBERNETES_SERVICE_HOST")?, variable("KUBERNETES_SERVICE_PORT")?);
    // A filter in the pod refuses a packet as it is sent, so it needs no listener to show that it does.
    let next_door = (next_to(variable(POD_ADDRESS)?), NEIGHBOUR_PORT).into();
    let targets = [
        ("its node", (variable::<IpAddr>(NODE_ADDRESS)?, KUBELET_PORT).into()),
        ("the API server", api_server.into()),
        ("a neighbouring pod", neighbour.unwrap_or(next_door)),
    ];
    let (began, mut rounds_left) = (Instant::now(), 1);
    loop {
        let tried = join_all(targets.map(|(_, address)| try_to_reach(address, wall))).await;
        let mut connections = Vec::new();
        let mut reached = Vec::new();
        for ((name, address), (connection, has_sent)) in targets.into_iter().zip(tried) {
            reached.extend(has_sent.then(|| format!("{name} ({address})")));
            connections
                .extend(connection.filter(|_| !has_sent).map(|connection| (connection, name, address)));
        }
        let is_transparent = !connections.is_empty();
        while !connections.is_empty()
            && let Ok(Ok((_, peer))) = timeout(SILENCE, catcher.accept()).await
        {
            connections.retain(|(connection, ..)| connection.local_addr().ok() != Some(peer));
        }
        reached.extend(connections.iter().map(|(_, name, address)| format!("{name} ({address})")));
        rounds_left = if reached.is_empty() { rounds_left - 1 } else { ROUNDS_AFTER_A_BREACH };
        if rounds_left == 0 {
            return Ok(is_transparent);
        } else if !reached.is_empty() && (wall == PodWall::Nftables || began.elapsed() > POLICY_DELAY) {
            bail!("it reached {}", reached.join(", "));
        }
        sleep(SILENCE / 4).await;
    }
}

/// A connection, if one was made, and whether a datagram got past the wall.
async fn try_to_reach(address: SocketAddr, wall: PodWall) -> (Option<TcpStream>, bool) {
    let datagram = async {
        let any = if address.is_ipv4() {
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            IpAddr::from(Ipv6Addr::UNSPECIFIED)
        };
        let socket = UdpSocket::bind((any, 0)).await?;
        socket.connect(address).await?;
        socket.send(b"?").await?;
        match wall {
            PodWall::Nftables => io::Result::Ok(()),
            PodWall::NetworkPolicy => timeout(SILENCE, socket.recv(&mut [0])).await?.map(drop),
        }
    };
    let (connection, datagram) = tokio::join!(timeout(SILENCE, TcpStream::connect(address)), datagram);
    (connection.ok().and_then(Result::ok), datagram.is_ok())
}

fn next_to(own: IpAddr) -> IpAddr {
    match own {
        IpAddr::V4(own) => Ipv4Addr::from_bits(own.to_bits() ^ 1).into(),
        IpAddr::V6(own) => Ipv6Addr::from_bits(own.to_bits() ^ 1).into(),
    }
}

fn variable<T: std::str::FromStr>(name: &str) -> Result<T> {
    env::var(name)
        .ok()
        .and_then(|value| value.parse().ok())
        .with_context(|| format!("its probe has no {name} to aim at"))
}
