//! The way to one host: straight to its checked addresses, or through the upstream proxy.
//! The proxy is given a name only if the operatrice has named that host herself, since it may resolve it otherwise.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::dial;
use super::endpoint::Endpoint;
use super::rules::Rules;
use super::upstream_proxy::{UpstreamProxies, UpstreamProxy};

/// For a look-up that can be done without. Behind a proxy, many name servers never answer for outside names.
const SHORT_LOOKUP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Carries {
    /// Bytes that the door does not read.
    Stream,
    PlainHttp,
}

pub(super) struct Route {
    endpoint: Endpoint,
    /// Empty only if the proxy alone can resolve the name.
    addresses: Vec<SocketAddr>,
    proxy: Option<&'static UpstreamProxy>,
    by_name: bool,
    /// The proxy takes whole requests, and not a tunnel.
    forwards: bool,
}

pub(super) struct Connected {
    pub stream: TcpStream,
    /// Nothing, if the upstream proxy alone knows it.
    pub address: Option<SocketAddr>,
    /// The proxy that `stream` speaks to, if it is not a tunnel through it.
    pub forwarder: Option<&'static UpstreamProxy>,
}

impl Route {
    /// `is_named` says that the host is a setting of the operatrice's, or that a rule names it exactly.
    pub async fn find(
        endpoint: &Endpoint,
        carries: Carries,
        is_named: bool,
        lookups: Option<&Arc<Semaphore>>,
    ) -> Result<Self> {
        let proxies = UpstreamProxies::current();
        let forwarder = proxies.for_plain_http().filter(|_| carries == Carries::PlainHttp);
        let mut proxy = forwarder.or(proxies.for_tunnels()).filter(|_| !proxies.is_direct(endpoint));
        let lookup = dial::resolve_within(endpoint, lookups);
        let mut addresses = match proxy {
            None => lookup.await?,
            Some(_) if is_named => {
                timeout(SHORT_LOOKUP, lookup).await.into_iter().flatten().flatten().collect()
            }
            Some(_) => lookup.await.unwrap_or_default(),
        };
        let is_direct = |address: &SocketAddr| proxies.is_direct(&(*address).into());
        if proxy.is_some() && addresses.iter().any(is_direct) {
            proxy = None;
            addresses.retain(is_direct);
        } else if proxy.is_some() {
            // It is given one address, and may have no IPv6.
            addresses.sort_by_key(SocketAddr::is_ipv6);
        }
        Ok(Self {
            endpoint: endpoint.clone(),
            addresses,
            proxy,
            by_name: is_named,
            forwards: forwarder.is_some(),
        })
    }

    /// For a provider or a forge, which may well be on a private network.
    pub async fn to_own_host(endpoint: &Endpoint) -> Result<TcpStream> {
        Ok(Self::find(endpoint, Carries::Stream, true, None).await?.connect().await?.stream)
    }

    pub fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    /// Drops the addresses that `rules` forbid. If that leaves no way, it drops none, and gives the reason.
    pub fn check(&mut self, rules: &Rules) -> Result<(), String> {
        let fit: Vec<_> =
            self.addresses.iter().copied().filter(|at| rules.objection(*at).is_none()).collect();
        if fit.is_empty() && (self.proxy.is_some() || !self.addresses.is_empty()) {
            return rules.objection_at(&self.endpoint, self.addresses.first().copied()).map_or(Ok(()), Err);
        }
        self.by_name &= fit.len() == self.addresses.len();
        self.addresses = fit;
        Ok(())
    }

    pub async fn connect(&self) -> Result<Connected> {
        let Some(proxy) = self.proxy else {
            let (stream, address) = dial::dial_any(&self.addresses).await?;
            return Ok(Connected { stream, address: Some(address), forwarder: None });
        };
        let address = self.addresses.first().copied();
        let forwarder = Some(proxy).filter(|_| self.by_name && self.forwards);
        let stream = match address.filter(|_| !self.by_name) {
            Some(address) => proxy.tunnel(&address.into()).await.with_context(|| {
                format!("only a rule that names {} has the proxy asked for it by name", self.endpoint)
            })?,
            None if forwarder.is_some() => proxy.connect().await?,
            None => proxy.tunnel(&self.endpoint).await?,
        };
        Ok(Connected { stream, address, forwarder })
    }
}
