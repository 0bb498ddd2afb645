//! The host's own machinery: accounts, services, sshd and the packet filter.
//! What differs between systems is built as plain data, so it never needs a Mac to be tested.

pub mod account;
mod command;
pub mod ports;
pub mod service;
pub mod ssh_keys;
pub mod sshd;
mod units;

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use nix::sys::stat::{Mode, umask};

pub use command::{Cmd, Login, Ran, SYSTEM_PATH, find};

use crate::host;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Linux,
    MacOs,
}

pub const OS: Os = if cfg!(target_os = "macos") { Os::MacOs } else { Os::Linux };

/// Waits until no other command is changing the host. The lock lasts as long as the file.
pub fn lock_host(command: &str) -> Result<File> {
    lock(command, ".lock")
}

pub fn lock(command: &str, name: &str) -> Result<File> {
    host::require_root(command)?;
    // Installed programs must be readable by employees, whatever umask sudo passed on.
    umask(Mode::from_bits_truncate(0o022));
    host::public_folder(host::FOLDER.as_ref())?;
    let file = File::options().create(true).append(true).mode(0o600).open(host::path(name))?;
    file.lock().context("cannot lock /etc/opencomb")?;
    Ok(file)
}

/// 256 random bits, in hexadecimal.
pub fn random_secret() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)?;
    Ok(hex::encode(bytes))
}

/// Writes a file that all can read, unless it already says this. True if it changed.
pub fn put(path: &Path, content: &str) -> Result<bool> {
    if fs::read(path).is_ok_and(|old| old == content.as_bytes()) && host::root_controls(path).is_ok() {
        return Ok(false);
    }
    host::write_public(path, content).map(|()| true)
}

/// Removes a file that may already be gone.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot remove {}", path.display())),
    }
}
