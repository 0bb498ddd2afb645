//! Tries the walls from inside, on this host. Each thing that must be out of reach is first reached from outside.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::io::AsyncReadExt;

use super::{ContratDeLancement, Enveloppe, Program};
use crate::disk;

pub const COMMAND: &str = "enclos-probe";

#[derive(clap::Args)]
pub struct Args {
    listener: SocketAddr,
    file: PathBuf,
}

/// Says what it could reach of a listener and a file.
pub fn reach(args: &Args) -> String {
    let network = TcpStream::connect_timeout(&args.listener, Duration::from_secs(5)).is_ok();
    format!("network={network} file={}", fs::read(&args.file).is_ok())
}

/// Launches a real enclos, and fails unless it runs and is cut off from the host.
pub async fn walls(enveloppe: Enveloppe, opencomb: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let [home, workspace, folder] = ["home", "workspace", "folder"].map(|name| scratch.path().join(name));
    for path in [&home, &workspace, &folder] {
        disk::private_folder(path)?;
    }
    let [listener, door] = [(); 2].map(|()| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
    let (listener, door) = (listener?, door?);
    let target = Args { listener: listener.local_addr()?, file: scratch.path().join("outside") };
    fs::write(&target.file, "outside")?;
    ensure!(reach(&target) == "network=true file=true", "the probe fails even outside the walls");

    let contrat = ContratDeLancement {
        program: Program::Lent(opencomb.to_owned()),
        args: vec![COMMAND.to_owned(), target.listener.to_string(), target.file.display().to_string()],
        variables: Vec::new(),
        home,
        workspace,
        folder,
        hidden: Vec::new(),
        opencomb: opencomb.to_owned(),
        door: enveloppe.door_address(door.local_addr()?),
        token: "probe".to_owned(),
        own_hosts: Vec::new(),
    };
    let (mut enclos, mut pipes) = enveloppe.launch(&contrat).await?;
    let mut seen = String::new();
    pipes.stdout.read_to_string(&mut seen).await?;
    enclos.wait().await?;
    ensure!(
        seen.trim() == "network=false file=false",
        "the walls do not hold (`{}`); reinstall them",
        seen.trim()
    );
    Ok(())
}
