//! Serves the metrics on a loopback port, if the settings name one.
//! Any user of the host can ask, so however often they do, the figures are gathered once a second at most.

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HOST, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::sync::{Mutex, Semaphore};
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};

use super::history::gather;
use crate::model::alert_subject::AlertSubject;
use crate::ruche::Ruche;
use crate::supervisor::events::{Fact, NewAlert};
use crate::supervisor::mailbox::Mailbox;

const MOST_CONNECTIONS: usize = 32;
const LONGEST_CONNECTION: Duration = Duration::from_secs(10);
const FRESH: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Listener {
    port: u16,
    task: Option<AbortHandle>,
}

struct Figures {
    mailbox: Mailbox,
    last: Mutex<Option<(Instant, Bytes)>>,
}

impl Listener {
    /// A port that is taken raises one alert, and is tried again at each call.
    pub fn follow_settings(&mut self, ruche: &Ruche, mailbox: &Mailbox) {
        let port = ruche.config.metrics.port.get() as u16;
        let is_new = std::mem::replace(&mut self.port, port) != port;
        if let Some(task) = self.task.take_if(|_| is_new) {
            task.abort();
        }
        if port == 0 || self.task.is_some() {
            return;
        }
        match listen(port) {
            Ok(listener) => {
                let figures = Figures { mailbox: mailbox.clone(), last: Mutex::default() };
                self.task = Some(tokio::spawn(serve(listener, Arc::new(figures))).abort_handle());
            }
            Err(error) if is_new => mailbox.record(Fact::Alert(NewAlert::warning(
                AlertSubject::Metrics,
                format!("Metrics cannot be served on port {port}: {error}"),
                "Free that port, or choose another with metrics.port.",
            ))),
            Err(_) => {}
        }
    }
}

fn listen(port: u16) -> Result<TcpListener> {
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    listener.set_nonblocking(true)?;
    Ok(TcpListener::from_std(listener)?)
}

async fn serve(listener: TcpListener, figures: Arc<Figures>) {
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of descriptors, most likely.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let figures = figures.clone();
        tokio::spawn(async move {
            let service = service_fn(|request| figures.answer(request));
            let connection =
                http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
            let _ = timeout(LONGEST_CONNECTION, connection).await;
            drop(place);
        });
    }
}

impl Figures {
    async fn answer(&self, request: Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
        let (status, body) = match (request.method(), request.uri().path()) {
            // A web page could otherwise read them, by giving its own name this address.
            _ if !request.headers().get(HOST).is_none_or(is_loopback) => {
                (StatusCode::FORBIDDEN, "Ask for 127.0.0.1 or localhost.\n".into())
            }
            (&Method::GET | &Method::HEAD, "/metrics") => match self.latest().await {
                Ok(text) => (StatusCode::OK, text),
                Err(_) => (
                    StatusCode::SERVICE_UNAVAILABLE,
                    "The figures cannot be read; run `opencomb status`.\n".into(),
                ),
            },
            _ => (StatusCode::NOT_FOUND, "Only GET /metrics is served.\n".into()),
        };
        let mut response = Response::new(Full::new(body));
        *response.status_mut() = status;
        response
            .headers_mut()
            .insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; version=0.0.4; charset=utf-8"));
        Ok(response)
    }

    async fn latest(&self) -> Result<Bytes> {
        let mut last = self.last.lock().await;
        if let Some((_, text)) = last.as_ref().filter(|(at, _)| at.elapsed() < FRESH) {
            return Ok(text.clone());
        }
        let text = Bytes::from(gather(&self.mailbox).await?);
        *last = Some((Instant::now(), text.clone()));
        Ok(text)
    }
}

fn is_loopback(host: &HeaderValue) -> bool {
    let name = host.to_str().unwrap_or_default().split(':').next().unwrap_or_default();
    name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")
}
