//! Reads and writes the lines of one connection.

use std::future::pending;

use anyhow::{Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};

use crate::protocol::{Answer, Code, LARGEST_REQUEST, Refusal, decode};

pub struct Incoming(BufReader<OwnedReadHalf>);
pub struct Outgoing(OwnedWriteHalf);

pub fn split(stream: UnixStream) -> (Incoming, Outgoing) {
    let (read, write) = stream.into_split();
    (Incoming(BufReader::new(read)), Outgoing(write))
}

pub fn refusal(code: Code, message: impl Into<String>) -> anyhow::Error {
    Refusal { code, message: message.into() }.into()
}

impl Incoming {
    /// The outer error ends the connection; the inner one is a line that was not understood.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Result<Option<Result<T>>> {
        let mut line = Vec::new();
        (&mut self.0).take(LARGEST_REQUEST as u64 + 1).read_until(b'\n', &mut line).await?;
        if line.len() > LARGEST_REQUEST {
            bail!(refusal(Code::BadRequest, "the line is over 1 MiB; shorten it"));
        }
        Ok((!line.is_empty()).then(|| Ok(decode(&line)?)))
    }

    /// Gives `work`'s outcome, or an error if the client leaves first.
    pub async fn while_open<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let closed = async {
            if self.0.fill_buf().await.is_ok_and(|next| !next.is_empty()) {
                pending::<()>().await;
            }
        };
        tokio::select! {
            outcome = work => outcome,
            () = closed => bail!("the client left"),
        }
    }
}

impl Outgoing {
    pub async fn send(&mut self, outcome: Result<impl Serialize>) -> Result<()> {
        let line = encode(outcome)?;
        self.send_encoded(&line).await
    }

    pub async fn send_encoded(&mut self, line: &[u8]) -> Result<()> {
        Ok(self.0.write_all(line).await?)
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
