//! How a channel's lines travel: on a socket of their own, or among those of other channels.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::protocol::{Answer, LARGEST_REQUEST};

pub const CLOSED: &str = "the supervisor closed the connection";
/// Far above any real one. Another host could send a line with no end.
const LARGEST_ANSWER: u64 = 1 << 29;

pub trait Transport: Send + Sync {
    fn send(&self, line: &[u8]) -> Result<()>;
    fn receive(&self) -> Result<String>;
    /// Ends any `receive` that waits.
    fn close(&self);
}

pub struct Socket {
    reader: Mutex<BufReader<UnixStream>>,
    writer: UnixStream,
}

impl Socket {
    pub fn new(stream: BufReader<UnixStream>) -> Result<Self> {
        Ok(Self { writer: stream.get_ref().try_clone()?, reader: Mutex::new(stream) })
    }
}

impl Transport for Socket {
    fn send(&self, line: &[u8]) -> Result<()> {
        write(&self.writer, line)
    }

    fn receive(&self) -> Result<String> {
        read_line(&mut *self.reader.lock())
    }

    fn close(&self) {
        let _ = self.writer.shutdown(Shutdown::Both);
    }
}

pub fn encode(message: &impl Serialize) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    ensure!(line.len() < LARGEST_REQUEST, "the request is over 1 MiB; shorten its text");
    line.push(b'\n');
    Ok(line)
}

pub fn decode<T: DeserializeOwned>(line: &str) -> Result<T> {
    match serde_json::from_str(line).context(
        "the supervisor's answer is not understood; restart it, and give both ends the same version",
    )? {
        Answer::Ok(value) => Ok(value),
        Answer::Error(refusal) => bail!(refusal),
    }
}

pub fn write(mut stream: &UnixStream, line: &[u8]) -> Result<()> {
    stream.write_all(line).context(CLOSED)
}

pub fn read_line(stream: &mut impl BufRead) -> Result<String> {
    let mut line = String::new();
    stream.take(LARGEST_ANSWER).read_line(&mut line).context("the supervisor did not answer")?;
    ensure!(line.ends_with('\n'), CLOSED);
    Ok(line)
}
