//! What the supervisor and a pod's agent agree on: names, ports and messages.
//! Each stream starts with one message, which says what it is for.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::model::records::PodWall;
use crate::propolis::enclos::contrat::{Folder, Limits};
use crate::propolis::enclos::exit::Exceeded;
use crate::propolis::enclos::lifeline::ProgramSpec;

pub const COMMAND: &str = "enclos-pod";
/// Raise it with any change to this file, or to `changes`.
pub const PROTOCOL: u32 = 1;

/// The container that holds the stream and copies the folders. Nothing of the bee's runs in it.
pub const AGENT: &str = "agent";
pub const BEE: &str = "bee";
/// The init container that loads the packet filter.
pub const FILTER: &str = "nftables";

/// The volumes beside HOME and the workspace: the launch's folder, what the two containers share, and the agent's own.
pub const LAUNCH: &str = "launch";
pub const SHARED: &str = "shared";
pub const PRIVATE: &str = "private";

/// Where the packet filter sends a program's own connections and look-ups.
pub const CATCHER_PORT: u16 = 18803;
pub const DNS_PORT: u16 = 18804;
/// On which a neighbour answers, over TCP and UDP.
pub const NEIGHBOUR_PORT: u16 = 18805;
pub const NODE_ADDRESS: &str = "OPENCOMB_NODE_ADDRESS";
pub const POD_ADDRESS: &str = "OPENCOMB_POD_ADDRESS";

const LARGEST_MESSAGE: u32 = 16 << 20;

/// Where the agent finds a volume.
pub fn place(volume: &str) -> PathBuf {
    Path::new("/pod").join(volume)
}

pub fn volume(folder: Folder) -> &'static str {
    match folder {
        Folder::Home => "home",
        Folder::Workspace => "workspace",
    }
}

pub fn lent_volume(number: usize) -> String {
    format!("lent-{number}")
}

/// From the supervisor.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// The first of a connection. After its `Welcome`, the stream carries heartbeats.
    Hello,
    /// The answer is whether the agent catches the connections of programs that know nothing of proxies.
    Probe {
        wall: PodWall,
        neighbour: Option<SocketAddr>,
    },
    /// Changes follow.
    Put {
        volume: String,
    },
    /// The answer is the run's number, then its `Ending`. A byte asks the program to stop.
    Run(Box<Run>),
    /// Joins the stream to a run's standard input (0), output (1) or error (2).
    Pipe {
        run: u32,
        descriptor: usize,
    },
    Census,
    /// Ends the bee's processes, and sends what has changed since the folder was put.
    Collect(Folder),
    /// Sends the whole folder, and leaves the bee running.
    Copy(Folder),
    /// The answer is whether a process of the bee's still runs.
    Survivors,
    /// Nothing is left to collect, so the pod need not wait once the stream has ended.
    Release,
}

#[derive(Serialize, Deserialize)]
pub struct Welcome {
    pub protocol: u32,
    /// Another supervisor's stream is alive, and this one will be closed.
    pub is_taken: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub spec: ProgramSpec,
    /// Absent for a run beside the pod's own. That one ends with its stream, or with the pod's own run.
    pub limits: Option<Limits>,
    pub disk_mib: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Ending {
    Code(i32),
    Exceeded(Exceeded),
    /// The cluster is ending the pod.
    Terminated,
    /// The bee's container ended under the program.
    Vanished,
}

/// From the agent, for the door.
#[derive(Serialize, Deserialize)]
pub enum Call {
    /// A connection to the door's own address.
    Door,
    /// One that a program made to this address.
    Dialled(SocketAddr),
    /// A DNS query. The answer is one too.
    LookUp(Vec<u8>),
}

pub async fn send(stream: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> Result<()> {
    let message = serde_json::to_vec(message)?;
    stream.write_all(&[&u32::try_from(message.len())?.to_be_bytes(), &message[..]].concat()).await?;
    Ok(stream.flush().await?)
}

pub async fn receive<T: DeserializeOwned>(stream: &mut (impl AsyncRead + Unpin)) -> Result<T> {
    let length = stream.read_u32().await?;
    ensure!(length <= LARGEST_MESSAGE, "the pod sent a message of {length} bytes; check its image");
    let mut message = Vec::new();
    stream.take(length.into()).read_to_end(&mut message).await?;
    Ok(serde_json::from_slice(&message)?)
}

pub async fn answer(stream: &mut (impl AsyncWrite + Unpin), outcome: Result<impl Serialize>) -> Result<()> {
    send(stream, &outcome.map_err(|error| format!("{error:#}"))).await
}

pub async fn answered<T: DeserializeOwned>(stream: &mut (impl AsyncRead + Unpin)) -> Result<T> {
    receive::<Result<T, String>>(stream)
        .await?
        .map_err(|error| anyhow!(crate::base::text::shorten(&error, 1000)))
}
