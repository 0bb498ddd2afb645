//! A loopback server whose answers a test writes.

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpListener;

pub type Answer = Response<Full<Bytes>>;

/// Gives its origin, and serves until the test ends.
pub async fn serve(answer: impl Fn(Request<Value>) -> Answer + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let answer = Arc::new(answer);
    let service = service_fn(move |request: Request<Incoming>| {
        let answer = answer.clone();
        async move {
            let (head, body) = request.into_parts();
            let json = serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap_or_default();
            Ok::<_, Infallible>(answer(Request::from_parts(head, json)))
        }
    });
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service.clone()));
        }
    });
    origin
}

pub fn answer(status: u16, headers: &[(&str, &str)], body: impl ToString) -> Answer {
    let response =
        headers.iter().fold(Response::builder(), |response, (name, value)| response.header(*name, *value));
    response.status(status).body(body.to_string().into()).unwrap()
}
