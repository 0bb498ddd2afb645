//! What the supervisor runs by `exec`: joins standard input and output to the agent's socket.
//! The agent outlives it, so that a supervisor can come back.

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::base::pipe;
use crate::propolis::enclos::pod::wire::{self, PRIVATE};

/// The two containers and this command all start at about the same time.
const PATIENCE: Duration = Duration::from_secs(60);

pub fn socket() -> PathBuf {
    wire::place(PRIVATE).join("stream.sock")
}

pub fn run() -> Result<()> {
    let agent = connect(&socket())?;
    Ok(pipe::join_standard_streams(agent.try_clone()?, agent, |agent| {
        agent.shutdown(std::net::Shutdown::Both)
    })?)
}

pub fn connect(socket: &Path) -> Result<UnixStream> {
    let began = Instant::now();
    loop {
        match UnixStream::connect(socket) {
            Err(_) if began.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(5)),
            connected => return connected.context("the pod's agent does not answer"),
        }
    }
}
