//! What an enclos is given so that its program can reach the door: the one thing that the walls and the proxy share.
//! It holds no rule and no key.

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::net::TcpListener;

/// The door's socket, in a contract's `folder`.
pub const DOOR_SOCKET: &str = "door.sock";

#[derive(Clone)]
pub struct DoorAccess {
    /// As seen from inside.
    pub address: SocketAddr,
    pub token: String,
    /// Loopback names that mean the enclos itself, and so bypass the proxy.
    pub own_hosts: Vec<&'static str>,
    pub server: Arc<dyn DoorServer>,
}

pub trait DoorServer: Send + Sync {
    /// Answers on one more listener, such as one in the enclos's own network, until the door closes.
    fn serve(&self, listener: TcpListener);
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
        }
        Self {
            address: ([127, 0, 0, 1], 4000).into(),
            token: "made-up-token".into(),
            own_hosts: vec!["localhost"],
            server: Arc::new(Unanswered),
        }
    }
}
