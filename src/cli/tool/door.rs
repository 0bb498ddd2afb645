//! Sends one tool call to the cycle's door.
//! It never goes through a proxy.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::Request;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use crate::base::disk;
use crate::propolis::proxy::TOOL_PATH;
use crate::protocol::ToolCall;

/// Straight to the door, whatever the proxy variables say.
pub async fn post(door: &Path, call: &ToolCall) -> Result<String> {
    let door = disk::read_text(door, 1024)?;
    let (address, token) = door.trim_end().split_once('\n').context("that file does not name a door")?;
    let stream = TcpStream::connect(address).await.context("the cycle's door is closed")?;
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    let request = Request::post(TOOL_PATH).header("host", address).header("x-api-key", token);
    let response = sender.send_request(request.body(Full::<Bytes>::from(serde_json::to_vec(call)?))?).await?;
    let accepted = response.status().is_success();
    let answer = String::from_utf8(response.collect().await?.to_bytes().into())?;
    ensure!(accepted, answer);
    Ok(answer)
}
