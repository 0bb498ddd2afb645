//! The conteneur: a contract, as arguments for Podman.

use std::net::Ipv4Addr;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::contrat::ContratDeLancement;
use super::process::Launch;
use crate::text;

/// The host's loopback, as slirp4netns shows it.
pub(super) const HOST: Ipv4Addr = Ipv4Addr::new(10, 0, 2, 2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Network {
    /// slirp4netns, behind a packet filter that lets only the door through.
    Filtered,
    /// None, and the bac's relay.
    Relay,
}

/// A tag can come to mean another image, so only a digest will do.
pub fn check_image(image: &str) -> Result<()> {
    let pinned = image.rsplit_once("sha256:").is_some_and(|(name, digest)| {
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"./:_-".contains(&byte);
        let named = |name: &str| {
            name.starts_with(char::is_alphanumeric) && name.len() < 256 && name.bytes().all(plain)
        };
        (name.is_empty() || name.strip_suffix('@').is_some_and(named))
            && digest.len() == 64
            && digest.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    });
    ensure!(
        pinned,
        "`{}` is not pinned by digest; write NAME@sha256:DIGEST, or sha256:ID as `podman images --no-trunc` shows it",
        text::shorten(image, 120)
    );
    Ok(())
}

pub(super) fn find() -> Result<PathBuf> {
    bail!("this build has no conteneur; use `--enclos bac`")
}

pub(super) fn prepare(_: &ContratDeLancement, _: Option<&str>, _: Network) -> Result<Launch> {
    Launch::new(&find()?, "")
}
