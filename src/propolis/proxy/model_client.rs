//! One door's kept connections to its provider. They serve no other cycle, and close with the door.
//! A call is sent again only if none of it was written, so none that may have been charged is ever replayed.

use std::future::{Ready, ready};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use anyhow::{Result, anyhow};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::rt::Executor;
use hyper::{Request, Response, Uri};
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};
use tokio_util::sync::CancellationToken;
use tower_service::Service;

use super::dial;
use super::endpoint::Endpoint;
use super::provider::{Provider, private_only};
use super::route::Route;

/// Under the minute after which many load balancers, and some routers without a word, drop an idle connection.
const LONGEST_IDLE: Duration = Duration::from_secs(45);
const MOST_IDLE_CONNECTIONS: usize = 16;

pub(super) struct ModelClient(Client<Connector, Full<Bytes>>);

impl ModelClient {
    pub fn new(provider: &Provider, closed: CancellationToken) -> Result<Self> {
        let roots = if provider.tls { dial::trusted_roots() } else { RootCertStore::empty().into() };
        let connector = Connector { endpoint: provider.endpoint.clone(), tls: dial::tls_config(roots)? };
        let mut client = Client::builder(UntilClosed(closed));
        client
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(LONGEST_IDLE)
            .pool_max_idle_per_host(MOST_IDLE_CONNECTIONS);
        Ok(Self(client.build(connector)))
    }

    pub async fn send(&self, request: Request<Full<Bytes>>) -> Result<Response<Incoming>> {
        self.0.request(request).await.map_err(|error| {
            // The client's own words name only its step, such as "client error (Connect)".
            let error = anyhow::Error::new(error);
            let causes: Vec<String> = error.chain().skip(1).map(ToString::to_string).collect();
            if causes.is_empty() { error } else { anyhow!(causes.join(": ")) }
        })
    }
}

/// Reaches the provider alone, whatever address a request names.
#[derive(Clone)]
struct Connector {
    endpoint: Endpoint,
    tls: Arc<ClientConfig>,
}

impl Service<Uri> for Connector {
    type Response = MaybeHttpsStream<TokioIo<TcpStream>>;
    type Error = anyhow::Error;
    type Future = BoxFuture<'static, Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let Self { endpoint, tls } = self.clone();
        Box::pin(async move {
            let stream = match uri.scheme_str() {
                Some("https") => Route::to_own_host(&endpoint).await?,
                // A proxy would read the key and the prompts.
                _ => dial::dial(&private_only(dial::resolve(&endpoint).await?)?).await?,
            };
            dial::handshake(HttpsConnector::from((Dialled(Some(stream)), tls)).call(uri)).await
        })
    }
}

/// Hands over a connection that is already made, so that dialling and TLS each keep their time limit and their error.
struct Dialled(Option<TcpStream>);

impl Service<Uri> for Dialled {
    type Response = TokioIo<TcpStream>;
    type Error = anyhow::Error;
    type Future = Ready<Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        ready(self.0.take().map(TokioIo::new).ok_or_else(|| anyhow!("the connection is already in use")))
    }
}

/// Runs the pool's connections until the door closes.
#[derive(Clone)]
struct UntilClosed(CancellationToken);

impl<F: Future<Output: Send> + Send + 'static> Executor<F> for UntilClosed {
    fn execute(&self, task: F) {
        tokio::spawn(self.0.clone().run_until_cancelled_owned(task));
    }
}
