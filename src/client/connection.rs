//! A blocking connection to the supervisor.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::protocol::{Answer, Hello, LARGEST_REQUEST, Request, VERSION, Welcome};

const GREETING_PATIENCE: Duration = Duration::from_secs(10);

pub struct Client {
    stream: BufReader<UnixStream>,
    pub welcome: Welcome,
}

impl Client {
    /// Says nothing to a server that is not run by `owner`: anyone can listen on a path.
    pub fn connect(socket: &Path, owner: u32, read_only: bool) -> Result<Self> {
        let stream = UnixStream::connect(socket)?;
        let server = peer_uid(&stream)?;
        ensure!(server == owner, "{} is held by uid {server}, not by the ruche's owner", socket.display());
        stream.set_read_timeout(Some(GREETING_PATIENCE))?;
        // A refusal can come, and close the socket, before the greeting is written.
        let _ = write_line(&stream, &Hello { protocol: VERSION, read_only });
        let mut stream = BufReader::new(stream);
        let welcome = read_answer(&mut stream)?;
        stream.get_ref().set_read_timeout(None)?;
        Ok(Self { stream, welcome })
    }

    /// A refusal comes back as an error that holds a `Refusal`; any other error means the connection is lost.
    pub fn call<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T> {
        self.send(request)?;
        self.receive()
    }

    pub fn send(&mut self, request: &Request) -> Result<()> {
        write_line(self.stream.get_ref(), request)
    }

    /// The next answer of a request that streams.
    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        read_answer(&mut self.stream)
    }

    /// A second handle, with which another thread can write to the connection or shut it down.
    pub fn handle(&self) -> Result<UnixStream> {
        Ok(self.stream.get_ref().try_clone()?)
    }
}

fn write_line(mut stream: &UnixStream, message: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(message)?;
    ensure!(line.len() < LARGEST_REQUEST, "the request is over 1 MiB; shorten its text");
    line.push(b'\n');
    stream.write_all(&line).context("the supervisor closed the connection")
}

fn read_answer<T: DeserializeOwned>(stream: &mut BufReader<UnixStream>) -> Result<T> {
    let mut line = String::new();
    stream.read_line(&mut line).context("the supervisor did not answer")?;
    ensure!(line.ends_with('\n'), "the supervisor closed the connection");
    match serde_json::from_str(&line).context("the supervisor's answer is not understood; restart it")? {
        Answer::Ok(value) => Ok(value),
        Answer::Error(refusal) => bail!(refusal),
    }
}

#[cfg(target_os = "linux")]
fn peer_uid(stream: &UnixStream) -> Result<u32> {
    use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
    Ok(getsockopt(stream, PeerCredentials)?.uid())
}

#[cfg(target_os = "macos")]
fn peer_uid(stream: &UnixStream) -> Result<u32> {
    Ok(nix::unistd::getpeereid(stream)?.0.as_raw())
}
