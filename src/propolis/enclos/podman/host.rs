//! What the conteneur needs of the host: Podman, the programs around it, and the places where both sides meet.
//! It starts none of them.

use std::env;
use std::net::Ipv4Addr;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::propolis::enclos::contrat::PATH;

/// The socket, in a contract's `folder`, on which the entry takes up its lifeline.
pub(super) const ENTRY_SOCKET: &str = "entry.sock";
/// The host's loopback, as slirp4netns shows it.
pub(super) const HOST: Ipv4Addr = Ipv4Addr::new(10, 0, 2, 2);

pub(super) fn find() -> Result<PathBuf> {
    ensure!(
        !cfg!(target_os = "macos"),
        "on macOS Podman is a virtual machine, from which the door and the guardian cannot be reached; use `--enclos bac`"
    );
    which::which("podman").ok().context(
        "Podman is not on the supervisor's PATH; run `sudo apt-get install podman runc catatonit slirp4netns nftables uidmap`, \
         or use `--enclos bac`",
    )
}

pub(super) fn helper(program: &str, package: &str) -> Result<PathBuf> {
    let found = which::which_in(program, Some(search_path()), "/");
    found.ok().with_context(|| format!("{program} is missing; run `sudo apt-get install {package}`"))
}

/// An ordinary user's PATH often lacks the folders of nft and runc.
pub(super) fn search_path() -> String {
    let own = env::var("PATH").ok().filter(|path| !path.is_empty());
    format!("{}:/usr/sbin:/sbin", own.as_deref().unwrap_or(PATH))
}
