//! Opens connections for the door: name look-ups, TCP and TLS, each within a time limit.
//! It judges no address: whoever calls it has done that.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::future::select_all;
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

use super::endpoint::Endpoint;

pub(super) const TIMEOUT: Duration = Duration::from_secs(30);
/// How long an address may stay silent before the name's next one is tried beside it.
const STAGGER: Duration = Duration::from_millis(250);
const MOST_ADDRESSES: usize = 8;

pub(super) async fn resolve(endpoint: &Endpoint) -> Result<Vec<SocketAddr>> {
    resolve_within(endpoint, None).await
}

/// A look-up cannot be cancelled, so it keeps its part of `share` until it really ends.
pub(super) async fn resolve_within(
    endpoint: &Endpoint,
    share: Option<&Arc<Semaphore>>,
) -> Result<Vec<SocketAddr>> {
    if let Some(address) = endpoint.address() {
        return Ok(vec![(address, endpoint.port).into()]);
    }
    let place = (endpoint.host.clone(), endpoint.port);
    let lookup = async {
        let turn = match share {
            Some(share) => Some(share.clone().acquire_owned().await?),
            None => None,
        };
        Ok(tokio::task::spawn_blocking(move || (place.to_socket_addrs(), turn)).await?.0?.collect())
    };
    timeout(TIMEOUT, lookup).await.context("its name did not resolve in time")?
}

pub(super) async fn dial(addresses: &[SocketAddr]) -> Result<TcpStream> {
    Ok(dial_any(addresses).await?.0)
}

/// The first address that answers. A silent one, often IPv6, does not hold up the others.
pub(super) async fn dial_any(addresses: &[SocketAddr]) -> Result<(TcpStream, SocketAddr)> {
    let mut untried = addresses.iter().take(MOST_ADDRESSES).peekable();
    let mut attempts = Vec::new();
    let race = async {
        ensure!(!addresses.is_empty(), "its name has no address");
        loop {
            attempts.extend(
                untried
                    .next()
                    .map(|address| Box::pin(async move { (TcpStream::connect(address).await, *address) })),
            );
            // FuturesUnordered would yield, which wakes another thread for each connection.
            let (ended, at) = tokio::select! {
                (ended, at, _) = select_all(&mut attempts) => (ended, at),
                () = sleep(STAGGER), if untried.peek().is_some() => continue,
            };
            drop(attempts.remove(at));
            match ended {
                (Ok(stream), address) => {
                    // macOS refuses this once the peer has closed, and its answer may still wait to be read.
                    let _ = stream.set_nodelay(true);
                    return Ok((stream, address));
                }
                (Err(error), _) if attempts.is_empty() && untried.peek().is_none() => {
                    return Err(error.into());
                }
                (Err(_), _) => {}
            }
        }
    };
    timeout(TIMEOUT, race).await.context("it did not answer in time")?
}

/// The system's roots, or those that `SSL_CERT_FILE` names. Reading them is slow, so it waits for their first use.
pub(super) fn trusted_roots() -> Arc<RootCertStore> {
    static ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        roots.into()
    });
    ROOTS.clone()
}

pub(super) fn tls_config(roots: Arc<RootCertStore>) -> Result<Arc<ClientConfig>> {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds quickly with only a C compiler"
    )]
    let config = ClientConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(config.into())
}

pub(super) async fn secure(stream: TcpStream, host: &str) -> Result<TlsStream<TcpStream>> {
    let connector = TlsConnector::from(tls_config(trusted_roots())?);
    handshake(connector.connect(host.to_owned().try_into()?, stream)).await
}

pub(super) async fn handshake<S, E: Into<BoxError>>(tls: impl Future<Output = Result<S, E>>) -> Result<S> {
    let secured = timeout(TIMEOUT, tls).await.context("TLS timed out")?;
    secured.map_err(|error| anyhow::Error::from_boxed(error.into())).context("TLS failed")
}

pub(super) type BoxError = Box<dyn std::error::Error + Send + Sync>;
