//! The two TLS sessions of a secret's connection: the program's with the door, and the door's with the real server.

use std::io::{self, Cursor, ErrorKind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use anyhow::{Result, anyhow};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio_rustls::rustls::server::Acceptor;
use tokio_rustls::rustls::{self, ServerConfig};
use tokio_rustls::{LazyConfigAcceptor, TlsConnector};

use crate::propolis::door_access::Duplex;
use crate::propolis::proxy::dial;
use crate::propolis::proxy::endpoint::Endpoint;
use crate::propolis::proxy::tunnel::Near;

pub(super) type Stream = Box<dyn Duplex>;

/// Why the program got no session.
pub(super) enum Unopened {
    /// It only tried the port.
    Left,
    Refused(&'static str),
    Failed(String),
}

pub(super) const ONLY_HTTPS: &str = "the port of a secret carries only HTTPS";

pub(super) async fn accept(
    near: Near,
    host: &Endpoint,
    config: Arc<ServerConfig>,
) -> Result<Stream, Unopened> {
    let near: Stream = match near {
        Near::Tcp(stream, early) => {
            let (from, to) = stream.into_split();
            Box::new(tokio::io::join(Cursor::new(early).chain(from), to))
        }
        Near::Other(other) => other,
    };
    let start =
        LazyConfigAcceptor::new(Acceptor::default(), near).await.map_err(|error| match error.kind() {
            ErrorKind::InvalidData | ErrorKind::InvalidInput => Unopened::Refused(ONLY_HTTPS),
            _ => Unopened::Left,
        })?;
    // A client names no server for an address, and Java none for a name without a dot.
    if start
        .client_hello()
        .server_name()
        .is_some_and(|name| Endpoint::new(name, host.port).as_ref() != Some(host))
    {
        return Err(Unopened::Refused("its TLS server name (SNI) names another site"));
    }
    let secured = start.into_stream(config).await.map_err(|error| match cause(&error) {
        Some(rustls::Error::NoApplicationProtocol) => {
            Unopened::Refused("the port of a secret carries only HTTP/1.1")
        }
        _ => Unopened::Failed(format!("the program did not accept the door's certificate: {error}")),
    })?;
    Ok(Box::new(secured))
}

/// By the supervisor's own roots: those of the enclos may be in a file that the bee can write.
pub(super) async fn connect(far: impl Duplex + 'static, host: &Endpoint) -> Result<Stream> {
    let connector = TlsConnector::from(dial::tls_config(dial::trusted_roots())?);
    let name = host.host.clone().try_into()?;
    let explained = |error: io::Error| match cause(&error) {
        Some(rustls::Error::InvalidCertificate(_)) => anyhow!(
            "{error}, so nothing was sent; for a private authority, add it to the host's roots, or to the \
             supervisor's SSL_CERT_FILE if it has one, and restart the supervisor"
        ),
        _ => error.into(),
    };
    let secured = dial::handshake(async { connector.connect(name, far).await.map_err(explained) }).await?;
    Ok(Box::new(AbruptServer(secured)))
}

fn cause(error: &io::Error) -> Option<&rustls::Error> {
    error.get_ref()?.downcast_ref()
}

/// Bears with the ways in which servers close, as their own clients do.
struct AbruptServer<S>(S);

/// Many close with no word of TLS. HTTP still sees a body that lacks its end.
impl<S: AsyncRead + Unpin> AsyncRead for AbruptServer<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(context, buffer).map(|read| match read {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(()),
            read => read,
        })
    }
}

/// One that refuses an upload may close before its end. A failed write would hide its answer, and reading fails anyway.
impl<S: AsyncWrite + Unpin> AsyncWrite for AbruptServer<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(context, bytes).map(|written| if_closed(written, bytes.len()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(context).map(|flushed| if_closed(flushed, ()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(context).map(|closed| if_closed(closed, ()))
    }
}

fn if_closed<T>(result: io::Result<T>, instead: T) -> io::Result<T> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => {
            Ok(instead)
        }
        result => result,
    }
}
