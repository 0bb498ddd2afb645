//! What an enclos is given so that its program can reach the door: the one thing that the walls and the proxy share.
//! It holds no rule and no key.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::Result;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, UdpSocket};

/// The door's socket, in a contract's `folder`.
pub const DOOR_SOCKET: &str = "door.sock";
/// An enclos's address in its own network. The addresses that stand for names follow it.
pub const OWN_ADDRESS: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);

#[derive(Clone)]
pub struct DoorAccess {
    /// As seen from inside.
    pub address: SocketAddr,
    pub token: String,
    /// Loopback names that mean the enclos itself, and so bypass the proxy.
    pub own_hosts: Vec<&'static str>,
    pub server: Arc<dyn DoorServer>,
    pub placeholders: Option<Arc<Placeholders>>,
}

/// All that an enclos gets of its secrets.
pub struct Placeholders {
    pub variables: Vec<(String, String)>,
    /// The certificate under which the door answers for their hosts, in DER.
    pub authority: Vec<u8>,
}

pub trait DoorServer: Send + Sync {
    /// Answers on one more listener, such as one in the enclos's own network, until the door closes.
    fn serve(&self, listener: TcpListener);

    /// Answers the programs that know nothing of proxies, or learns why this enclos cannot have that.
    fn serve_transparent(&self, sockets: Result<TransparentSockets>);

    /// For an enclos on another machine: one connection to the door's address.
    fn serve_stream(&self, stream: Box<dyn Duplex>);

    /// Likewise, one that a program made to another address.
    fn serve_dialled(&self, _dialled: SocketAddr, _stream: Box<dyn Duplex>) {}

    /// Likewise, the answer to a DNS query.
    fn look_up(&self, _query: &[u8]) -> Option<Vec<u8>> {
        None
    }
}

pub trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}

/// In the enclos's own network.
pub struct TransparentSockets {
    /// The local address of each connection is the one that the program dialled.
    pub connections: TcpListener,
    pub dns_datagrams: UdpSocket,
    pub dns_streams: TcpListener,
}

impl DoorAccess {
    pub(super) fn proxy_variables(&self) -> Vec<(String, String)> {
        // Some clients send no credentials without a user name, and curl reads only the lower-case names.
        let proxy = format!("http://bee:{}@{}", self.token, self.address);
        let own_hosts = self.own_hosts.join(",");
        [("http_proxy", &proxy), ("https_proxy", &proxy), ("no_proxy", &own_hosts)]
            .into_iter()
            .flat_map(|(name, value)| {
                [(name.to_owned(), value.clone()), (name.to_uppercase(), value.clone())]
            })
            .collect()
    }

    #[cfg(test)]
    pub fn example() -> Self {
        struct Unanswered;
        impl DoorServer for Unanswered {
            fn serve(&self, _: TcpListener) {}
            fn serve_stream(&self, _: Box<dyn Duplex>) {}
            fn serve_transparent(&self, _: Result<TransparentSockets>) {}
        }
        Self {
            address: ([127, 0, 0, 1], 4000).into(),
            token: "made-up-token".into(),
            own_hosts: vec!["localhost"],
            server: Arc::new(Unanswered),
            placeholders: None,
        }
    }
}
