//! Reads and writes a conversation's lines.

use std::future::pending;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::{Semaphore, mpsc};
use tokio_util::sync::CancellationToken;

use crate::protocol::{Answer, Code, Frame, LARGEST_REQUEST, Refusal, WINDOW_STEP, decode};

const LEFT: &str = "the client left";

pub enum Incoming {
    Socket(BufReader<OwnedReadHalf>),
    Channel { channel: Channel, lines: mpsc::Receiver<Vec<u8>>, taken: usize },
}

pub enum Outgoing {
    Socket(OwnedWriteHalf),
    Channel(Channel),
}

#[derive(Clone)]
pub struct Channel {
    pub number: u64,
    /// To the connection's one writer, so that a request which is cancelled leaves no half of a frame.
    pub frames: mpsc::Sender<Vec<u8>>,
    /// One permit for each line that the client has room for.
    pub credits: Arc<Semaphore>,
    pub closed: CancellationToken,
}

pub fn split(stream: UnixStream) -> (Incoming, Outgoing) {
    let (read, write) = stream.into_split();
    (Incoming::Socket(BufReader::new(read)), Outgoing::Socket(write))
}

pub fn refusal(code: Code, message: impl Into<String>) -> anyhow::Error {
    Refusal { code, message: message.into() }.into()
}

impl Incoming {
    /// The outer error ends the conversation; the inner one is a line that was not understood.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Result<Option<Result<T>>> {
        Ok(self.next_line(LARGEST_REQUEST).await?.map(|line| Ok(decode(&line)?)))
    }

    pub(super) async fn next_line(&mut self, longest: usize) -> Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        match self {
            Self::Socket(socket) => drop(socket.take(longest as u64 + 1).read_until(b'\n', &mut line).await?),
            Self::Channel { channel, lines, taken } => {
                line = lines.recv().await.unwrap_or_default();
                *taken += 1;
                if !line.is_empty() && taken.is_multiple_of(WINDOW_STEP) {
                    let _ = channel.frames.send(Frame::more(channel.number)).await;
                }
            }
        }
        if line.len() > longest {
            bail!(refusal(Code::BadRequest, "the line is over 1 MiB; shorten it"));
        }
        Ok(Some(line).filter(|line| !line.is_empty()))
    }

    /// Gives `work`'s outcome, or an error if the client leaves first.
    pub async fn while_open<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            outcome = work => outcome,
            () = self.closed() => bail!(LEFT),
        }
    }

    async fn closed(&mut self) {
        match self {
            Self::Channel { channel, .. } => channel.closed.cancelled().await,
            Self::Socket(socket) => {
                if socket.fill_buf().await.is_ok_and(|next| !next.is_empty()) {
                    pending::<()>().await;
                }
            }
        }
    }
}

impl Outgoing {
    pub async fn send(&mut self, outcome: Result<impl Serialize>) -> Result<()> {
        let line = encode(outcome)?;
        self.send_encoded(&line).await
    }

    pub async fn send_encoded(&mut self, line: &[u8]) -> Result<()> {
        match self {
            Self::Socket(socket) => Ok(socket.write_all(line).await?),
            Self::Channel(_) if line.is_empty() => Ok(()),
            Self::Channel(channel) => {
                let credit = channel.closed.run_until_cancelled(channel.credits.acquire()).await;
                credit.context(LEFT)??.forget();
                channel.frames.send(Frame::line(channel.number, line)).await.ok().context(LEFT)
            }
        }
    }
}

pub fn encode(outcome: Result<impl Serialize>) -> Result<Vec<u8>> {
    let answer = match outcome {
        Ok(value) => Answer::Ok(value),
        Err(error) => {
            let code = error.downcast_ref::<Refusal>().map_or(Code::Refused, |refusal| refusal.code);
            Answer::Error(Refusal { code, message: format!("{error:#}") })
        }
    };
    let mut line = serde_json::to_vec(&answer)?;
    line.push(b'\n');
    Ok(line)
}
