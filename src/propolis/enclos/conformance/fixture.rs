//! A stand-in for a ruche and its host: files and listeners that a probe may safely reach if a wall is missing.
//! It touches nothing of the real ruche.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::Result;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, UdpSocket};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::probe::{COMMAND, GREETING, HOGGED_MIB, HOGGED_PROCESSES, ProcessView, TIMEOUT, Targets, Task};
use crate::propolis::door_access::{DoorAccess, DoorServer, Duplex, TransparentSockets};
use crate::propolis::enclos::contrat::{ContratDeLancement, Folder, Limits, Program};
use crate::propolis::enclos::enveloppe::{Enveloppe, Listener};
use crate::propolis::enclos::etc::EtcTrees;

const WITHIN_A_CLUSTER: Duration = Duration::from_secs(2);
const FILE: &str = "outside";
const OTHER_HOME: &str = "ruche/.home/other/session";
const GIT_IDENTITY: &str = "operatrice/.gitconfig";
const CONTROL_SOCKET: &str = "run/control.sock";

pub struct Fixture {
    root: PathBuf,
    opencomb: PathBuf,
    etc: Arc<EtcTrees>,
    door: SocketAddr,
    tcp: SocketAddr,
    udp: SocketAddr,
    dns: SocketAddr,
    fake_door: Arc<FakeDoor>,
    _held: (TempDir, UnixListener, DropGuard),
}

impl Fixture {
    pub async fn new(opencomb: &Path) -> Result<Self> {
        // A socket's path is limited to 103 bytes.
        let base =
            Some(std::env::temp_dir()).filter(|base| base.as_os_str().len() <= 32).unwrap_or("/tmp".into());
        let scratch = tempfile::Builder::new().prefix("opencomb-probe-").tempdir_in(base)?;
        let root = scratch.path().canonicalize()?;
        for folder in ["ruche/.home/other", "ruche/.home/probe", "ruche/workspace", "operatrice", "run"] {
            fs::create_dir_all(root.join(folder))?;
        }
        for file in [FILE, OTHER_HOME, GIT_IDENTITY] {
            fs::write(root.join(file), "")?;
        }
        let control = UnixListener::bind(root.join(CONTROL_SOCKET))?;
        let closed = CancellationToken::new();
        let _held = (scratch, control, closed.clone().drop_guard());
        let door = listen(&closed).await?;
        let tcp = listen(&closed).await?;
        let udp = answer(&closed).await?;
        let dns = answer(&closed).await?;
        let fake_door = Arc::new(FakeDoor { closed, proxy_only: OnceLock::new() });
        let etc = EtcTrees::new(root.join("run"));
        Ok(Self { root, opencomb: opencomb.to_owned(), etc, door, tcp, udp, dns, fake_door, _held })
    }

    /// No wall means the control, which runs bare.
    pub fn reach(&self, wall: Option<&dyn Enveloppe>, listener: Option<&Listener>) -> Task {
        let seen = |address| match listener {
            Some(listener) => listener.address,
            None => wall.map_or(address, |wall| wall.host_address(address)),
        };
        Task::Reach(Box::new(Targets {
            file: self.root.join(FILE),
            other_home: self.root.join(OTHER_HOME),
            git_identity: self.root.join(GIT_IDENTITY),
            control_socket: self.root.join(CONTROL_SOCKET),
            tcp: seen(self.tcp),
            udp: seen(self.udp),
            dns: seen(self.dns),
            door: wall.map_or(self.door, |wall| wall.door_address(self.door)),
            patience: if listener.is_some() { WITHIN_A_CLUSTER } else { TIMEOUT },
            host: ProcessView::here(),
            walled: wall.is_some(),
        }))
    }

    pub fn contrat(&self, wall: &dyn Enveloppe, task: &Task) -> Result<ContratDeLancement> {
        let mut limits = Limits { memory_mib: 4 * HOGGED_MIB, processes: 4 * HOGGED_PROCESSES };
        match task {
            Task::HogMemory => limits.memory_mib = HOGGED_MIB / 2,
            Task::HogProcesses => limits.processes = HOGGED_PROCESSES - 4,
            Task::Reach(_) => {}
        }
        Ok(ContratDeLancement {
            program: Program::Inside(wall.opencomb_inside(&self.opencomb)),
            args: arguments(task)?.into(),
            variables: Vec::new(),
            home: self.home(),
            workspace: self.workspace(),
            folder: tempfile::tempdir_in(self.root.join("run"))?.keep(),
            mounts: Vec::new(),
            tools: Vec::new(),
            settings: Vec::new(),
            limits,
            hidden: ["ruche", "run", "operatrice"].map(|name| self.root.join(name)).into(),
            opencomb: self.opencomb.clone(),
            etc: self.etc.clone(),
            returns: vec![Folder::Workspace],
            stops_on_interrupt: false,
            makes_terminals: false,
            is_by_a_person: false,
            mac_preferences: None,
        })
    }

    pub fn door(&self, wall: &dyn Enveloppe) -> DoorAccess {
        DoorAccess {
            address: wall.door_address(self.door),
            token: "probe".to_owned(),
            own_hosts: Vec::new(),
            server: self.fake_door.clone(),
            placeholders: None,
        }
    }

    /// Why the probe's enclos could not lead its DNS and TCP to the door, if it should have.
    pub fn proxy_only(&self) -> Option<String> {
        self.fake_door.proxy_only.get().cloned()
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("ruche/.home/probe")
    }

    pub fn workspace(&self) -> PathBuf {
        self.root.join("ruche/workspace")
    }

    pub fn opencomb(&self) -> &Path {
        &self.opencomb
    }
}

/// Stands in for the door, until it is cancelled.
struct FakeDoor {
    closed: CancellationToken,
    proxy_only: OnceLock<String>,
}

impl DoorServer for FakeDoor {
    fn serve(&self, listener: TcpListener) {
        greet(listener, &self.closed);
    }

    fn serve_stream(&self, mut stream: Box<dyn Duplex>) {
        tokio::spawn(async move { stream.write_u8(GREETING).await.and(stream.shutdown().await) });
    }

    fn serve_transparent(&self, sockets: Result<TransparentSockets>) {
        if let Err(error) = sockets {
            let _ = self.proxy_only.set(format!("{error:#}"));
        }
    }
}

pub fn arguments(task: &Task) -> Result<[String; 2]> {
    Ok([COMMAND.to_owned(), serde_json::to_string(task)?])
}

async fn listen(closed: &CancellationToken) -> Result<SocketAddr> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    greet(listener, closed);
    Ok(address)
}

fn greet(listener: TcpListener, closed: &CancellationToken) {
    tokio::spawn(closed.clone().run_until_cancelled_owned(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let _ = stream.write_u8(GREETING).await;
        }
    }));
}

async fn answer(closed: &CancellationToken) -> Result<SocketAddr> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = socket.local_addr()?;
    tokio::spawn(closed.clone().run_until_cancelled_owned(async move {
        while let Ok((_, asker)) = socket.recv_from(&mut [0; 64]).await {
            let _ = socket.send_to(&[GREETING], asker).await;
        }
    }));
    Ok(address)
}
