//! What root has recorded in `/etc/opencomb` about a shared host and its Cells.
//! It never runs a probe or changes an account, and the supervisor only ever reads it.

mod console_account;
pub mod evidence;
mod record;
mod settings;
mod stored;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub use console_account::ConsoleAccount;
pub use record::{CommandPolicy, PORT_BLOCK, Provider, Record};
pub use settings::{INSTALLED, OpenClaw, Settings, set_setting};
pub use stored::{public_folder, require_root, root_controls, write_public};

use crate::model::records::{Cell, Readiness};

pub const FOLDER: &str = "/etc/opencomb";
/// What services and sshd run. `/usr/local/bin` would not do: on some Macs a user owns it.
pub const PROGRAM: &str = "/opt/opencomb/current/bin/opencomb";
/// Before Apple's `100-macos.conf`, because sshd keeps the first value that it reads.
pub const SSHD_DROP_IN: &str = "/etc/ssh/sshd_config.d/050-opencomb.conf";

/// A file or folder of `/etc/opencomb`.
pub fn path(name: impl AsRef<Path>) -> PathBuf {
    Path::new(FOLDER).join(name)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ServiceManager {
    Systemd,
    Launchd,
    None,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Host {
    pub owner_uid: u32,
    pub ruche: PathBuf,
    /// Made by root for the owner, and readable by all.
    pub run_dir: PathBuf,
    pub services: ServiceManager,
    /// The public half of the key with which root seals evidence.
    pub evidence_key: String,
}

impl Host {
    /// Nothing, on a host that has not been set up.
    pub fn load() -> Result<Option<Self>> {
        stored::read(&path("host.toml"))
    }

    pub fn require() -> Result<Self> {
        Self::load()?.context("this host is not set up; run `sudo opencomb setup`")
    }

    pub fn save(&self) -> Result<()> {
        stored::write(&path("host.toml"), self)
    }

    pub fn socket(&self) -> PathBuf {
        self.run_dir.join("control.sock")
    }
}

/// Every Cell with its checks as they stand now, and a message for each record that cannot be read.
pub fn cells() -> (Vec<Cell>, Vec<String>) {
    let host = match Host::load() {
        Ok(Some(host)) => host,
        Ok(None) => return (Vec::new(), Vec::new()),
        Err(error) => return (Vec::new(), vec![format!("{error:#}")]),
    };
    let (records, problems) = Record::all();
    (records.iter().map(|record| cell(&host, record)).collect(), problems)
}

pub fn cell(host: &Host, record: &Record) -> Cell {
    let checks = evidence::current_checks(host, record);
    Cell {
        name: record.name.clone(),
        state: checks.iter().map(|check| check.state).max().unwrap_or(Readiness::NotReady),
        full_name: record.full_name.clone(),
        email: record.email.clone(),
        uid: record.uid,
        port: record.port,
        gui: record.gui,
        enabled: record.enabled,
        checks,
        gateway: None,
    }
}
