//! The socket to the entry: the program to run goes in, and descriptors come out once the walls stand.
//! After that a byte asks the guardian to stop the program, and the end of file to kill it.

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream as StdUnixStream;
use std::path::PathBuf;

use anyhow::{Context, Result};
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncWriteExt, Interest};
use tokio::net::UnixStream;

use super::contrat::ContratDeLancement;

/// What the entry is to become. It holds the token, which so appears in no command line and no file.
#[derive(Serialize, Deserialize)]
pub struct ProgramSpec {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub processes: u32,
    pub stops_on_interrupt: bool,
    /// The part of `/var` that the gauge counts, on Linux.
    pub var_in_memory: Option<PathBuf>,
    /// Listen for the door in the enclos's own network, and hand that listener over.
    pub relay: bool,
    /// Hand over the sockets with which the supervisor leads DNS and TCP to the door, and wait until it has.
    pub transparent: bool,
    /// Load the seccomp filter, which the wall itself has not.
    pub filter: bool,
}

impl ProgramSpec {
    pub fn new(contrat: &ContratDeLancement, program: PathBuf, environment: Vec<(String, String)>) -> Self {
        let args = contrat.args.clone();
        Self {
            program,
            args,
            environment,
            processes: contrat.limits.processes,
            stops_on_interrupt: contrat.stops_on_interrupt,
            var_in_memory: None,
            relay: false,
            transparent: false,
            filter: false,
        }
    }

    pub fn read(mut lifeline: &StdUnixStream) -> Result<Self> {
        let mut length = [0; 4];
        lifeline.read_exact(&mut length)?;
        let mut spec = vec![0; u32::from_be_bytes(length) as usize];
        lifeline.read_exact(&mut spec)?;
        Ok(serde_json::from_slice(&spec)?)
    }

    pub async fn send(&self, lifeline: &mut UnixStream) -> Result<()> {
        let spec = serde_json::to_vec(self)?;
        Ok(lifeline.write_all(&[&u32::try_from(spec.len())?.to_be_bytes(), &spec[..]].concat()).await?)
    }
}

/// From the entry to the supervisor. Descriptors need a byte to travel with.
pub fn hand(lifeline: &StdUnixStream, byte: u8, handed: &[OwnedFd]) -> Result<()> {
    let numbers: Vec<RawFd> = handed.iter().map(AsRawFd::as_raw_fd).collect();
    let rights = Vec::from_iter((!numbers.is_empty()).then_some(ControlMessage::ScmRights(&numbers)));
    sendmsg::<()>(lifeline.as_raw_fd(), &[IoSlice::new(&[byte])], &rights, MsgFlags::empty(), None)?;
    Ok(())
}

/// Waits for what the entry hands over next.
pub async fn take(lifeline: &UnixStream) -> Result<(u8, Vec<OwnedFd>)> {
    let (byte, handed) = lifeline.async_io(Interest::READABLE, || receive(lifeline.as_raw_fd())).await?;
    Ok((byte.context("it ended at once")?, handed))
}

/// No byte means the end of file.
pub fn receive(lifeline: RawFd) -> io::Result<(Option<u8>, Vec<OwnedFd>)> {
    // Another enclos may be starting on another thread, and must not inherit these. None is sent on macOS.
    #[cfg(target_os = "linux")]
    let flags = MsgFlags::MSG_CMSG_CLOEXEC;
    #[cfg(not(target_os = "linux"))]
    let flags = MsgFlags::empty();
    let (mut byte, mut space) = ([0], nix::cmsg_space!([RawFd; 8]));
    let mut parts = [IoSliceMut::new(&mut byte)];
    let message = recvmsg::<()>(lifeline, &mut parts, Some(&mut space), flags)?;
    let mut handed = Vec::new();
    for control in message.cmsgs()? {
        if let ControlMessageOwned::ScmRights(numbers) = control {
            // SAFETY: the kernel has just made these descriptors for this call, so nothing else owns them.
            handed.extend(numbers.into_iter().map(|number| unsafe { OwnedFd::from_raw_fd(number) }));
        }
    }
    Ok(((message.bytes == 1).then_some(byte[0]), handed))
}
