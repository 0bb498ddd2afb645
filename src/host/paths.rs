//! Where root keeps OpenComb's files on a shared host.
//! It never reads or writes them.

use std::path::{Path, PathBuf};

pub const FOLDER: &str = "/etc/opencomb";
/// In `FOLDER`, while a restore is unfinished.
pub const RESTORING: &str = "restoring";
/// Not under `/run`: it outlasts a reboot, and is the same on a Mac.
pub const STATE: &str = "/var/lib/opencomb";
/// Holds the id of the boot in which root last loaded them.
pub const PORT_RULES_LOADED: &str = "/var/lib/opencomb/port-rules-loaded";
/// What services and sshd run. `/usr/local/bin` would not do: on some Macs a user owns it.
pub const PROGRAM: &str = "/opt/opencomb/current/bin/opencomb";
/// Before Apple's `100-macos.conf`, because sshd keeps the first value that it reads.
pub const SSHD_DROP_IN: &str = "/etc/ssh/sshd_config.d/050-opencomb.conf";

/// A file or folder of `/etc/opencomb`.
pub fn path(name: impl AsRef<Path>) -> PathBuf {
    Path::new(FOLDER).join(name)
}
