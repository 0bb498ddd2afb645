//! One WebSocket connection to a Gateway: the greeting, calls and their answers, and a stream of events.
//! It never reconnects by itself, and says nothing secret before the kernel has named the other end.

use std::collections::HashMap;
use std::fmt;
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

use super::identity::Device;
use super::{Event, Gateway, port};

const PROTOCOL: u32 = 4;
/// A Gateway's first turn can hold its event loop for a long time on a busy host.
const TIMEOUT: Duration = Duration::from_secs(120);
/// What OpenClaw answers, having done nothing, while `while_idle` holds it.
const SUSPENDED: &str = "unavailable during gateway suspension";
const SUSPENDED_PAUSE: Duration = Duration::from_millis(200);
const SUSPENDED_TRIES: usize = 100;
const LOST: &str = "the connection to the Gateway was lost";

type Socket = WebSocketStream<TcpStream>;
type Call = (Value, oneshot::Sender<Result<Value>>);

/// It ends when the connection does. Keep reading it, or drop it: answers wait behind unread events.
pub type Events = mpsc::Receiver<Event>;

/// The connection closes when the last clone is dropped.
#[derive(Clone)]
pub struct Client {
    calls: mpsc::UnboundedSender<Call>,
    /// OpenClaw's version.
    pub version: String,
}

/// The Gateway answered, and said no.
#[derive(Debug)]
pub struct Refused(String);

impl fmt::Display for Refused {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Refused {}

impl Client {
    /// As the employee's own device, which may chat, and answer approvals and questions.
    pub async fn connect(gateway: &Gateway) -> Result<(Self, Events)> {
        Self::open(gateway, Some(Device::of(gateway)?)).await
    }

    /// As the Gateway's administrator, who is never asked for an approval.
    pub async fn administer(gateway: &Gateway) -> Result<(Self, Events)> {
        Self::open(gateway, None).await
    }

    /// An error holds a `Refused` when the Gateway answered; any other leaves the outcome unknown.
    pub async fn call(&self, method: &str, params: Value) -> Result<Value> {
        for _ in 1..SUSPENDED_TRIES {
            match self.call_once(method, params.clone()).await {
                Err(error) if error.to_string().ends_with(SUSPENDED) => sleep(SUSPENDED_PAUSE).await,
                outcome => return outcome,
            }
        }
        self.call_once(method, params).await
    }

    async fn call_once(&self, method: &str, params: Value) -> Result<Value> {
        let (answer, answered) = oneshot::channel();
        self.calls.send((request(method, params), answer)).map_err(|_| anyhow!(LOST))?;
        timeout(TIMEOUT, answered).await.context("the Gateway did not answer")?.map_err(|_| anyhow!(LOST))?
    }

    async fn open(gateway: &Gateway, device: Option<Device>) -> Result<(Self, Events)> {
        let (socket, hello) =
            timeout(TIMEOUT, greet(gateway, device)).await.context("the Gateway did not answer")??;
        let (calls, queued) = mpsc::unbounded_channel();
        let (publish, events) = mpsc::channel(256);
        tokio::spawn(relay(socket, queued, publish));
        let version = hello["server"]["version"].as_str().unwrap_or_default().to_owned();
        Ok((Self { calls, version }, events))
    }
}

async fn greet(gateway: &Gateway, device: Option<Device>) -> Result<(Socket, Value)> {
    let port = gateway.port;
    let stream =
        TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.context("the Gateway is not listening")?;
    let _ = stream.set_nodelay(true);
    let our_port = stream.local_addr()?.port();
    let (mut socket, _) = tokio_tungstenite::client_async(format!("ws://127.0.0.1:{port}"), stream)
        .await
        .with_context(|| format!("no Gateway answers on port {port}"))?;
    // Only now has the other end surely accepted the connection, which gives it an owner.
    tokio::task::spawn_blocking(move || port::require_ours(port, our_port)).await??;

    let challenge = next_frame(&mut socket, |frame| frame["event"] == "connect.challenge").await?;
    let (mode, scopes, caps): (_, &[_], &[_]) = match device {
        Some(_) => (
            "ui",
            &["operator.read", "operator.write", "operator.approvals", "operator.questions"],
            &["tool-events", "exec-approvals", "plugin-approvals"],
        ),
        None => ("backend", &["operator.admin"], &[]),
    };
    let mut greeting = json!({
        "minProtocol": PROTOCOL,
        "maxProtocol": PROTOCOL,
        "role": "operator",
        "client": {
            "id": "gateway-client",
            "version": env!("CARGO_PKG_VERSION"),
            "platform": std::env::consts::OS,
            "mode": mode,
        },
        "auth": {"token": gateway.token},
        "scopes": scopes,
        "caps": caps,
    });
    if let Some(device) = device {
        greeting["device"] = device.sign_challenge(&greeting, scopes, &challenge["payload"]);
    }
    socket.send(Message::text(request("connect", greeting).to_string())).await.context(LOST)?;
    let hello = outcome(next_frame(&mut socket, |frame| frame["type"] == "res").await?)?;
    Ok((socket, hello))
}

/// Runs until either side hangs up, or the Gateway misses its 30-second ticks.
async fn relay(mut socket: Socket, mut calls: mpsc::UnboundedReceiver<Call>, events: mpsc::Sender<Event>) {
    let mut waiting = HashMap::new();
    for number in 1u64.. {
        tokio::select! {
            call = calls.recv() => {
                let Some((mut frame, answer)) = call else { break };
                frame["id"] = number.to_string().into();
                waiting.insert(number.to_string(), answer);
                if socket.send(Message::text(frame.to_string())).await.is_err() {
                    break;
                }
            }
            frame = timeout(TIMEOUT, next_frame(&mut socket, |_| true)) => {
                let Ok(Ok(frame)) = frame else { break };
                if let Some(answer) = frame["id"].as_str().and_then(|id| waiting.remove(id)) {
                    let _ = answer.send(outcome(frame));
                } else if let Some(event) = Event::parse(&frame) {
                    let _ = events.send(event).await;
                }
            }
        }
    }
    drop((waiting, events));
    let _ = timeout(TIMEOUT, socket.close(None)).await;
}

fn request(method: &str, params: Value) -> Value {
    json!({"type": "req", "id": "0", "method": method, "params": params})
}

async fn next_frame(socket: &mut Socket, wanted: impl Fn(&Value) -> bool) -> Result<Value> {
    loop {
        if let Message::Text(text) = socket.next().await.context(LOST)?.context(LOST)?
            && let Ok(frame) = serde_json::from_str(&text)
            && wanted(&frame)
        {
            return Ok(frame);
        }
    }
}

fn outcome(mut answer: Value) -> Result<Value> {
    if answer["ok"] != true {
        bail!(Refused(answer["error"]["message"].as_str().unwrap_or("the Gateway refused").to_owned()));
    }
    Ok(answer["payload"].take())
}
