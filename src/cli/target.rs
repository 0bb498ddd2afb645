//! Finds the ruche that a command is about, and its supervisor.

use std::path::{self, PathBuf};

use anyhow::{Context, Result};

use crate::host::Host;
use crate::protocol::Client;

pub struct Target {
    pub ruche: PathBuf,
    /// Set when `ruche` is this host's shared one.
    pub host: Option<Host>,
    pub read_only: bool,
}

impl Target {
    /// The ruche that was asked for, else the host's shared one, else the user's own.
    pub fn find(asked: Option<PathBuf>, read_only: bool) -> Result<Self> {
        let host = Host::load()?;
        let ruche = match (asked, &host) {
            (Some(asked), _) => path::absolute(asked)?,
            (None, Some(host)) => host.ruche.clone(),
            (None, None) => std::env::home_dir()
                .context("HOME is not set; pass --ruche DIR")?
                .join(".local/share/opencomb"),
        };
        Ok(Self { host: host.filter(|host| host.ruche == ruche), ruche, read_only })
    }

    pub fn connect(&self) -> Result<Client> {
        let host = self.host.as_ref().context("no supervisor answers")?;
        Client::connect(&host.socket(), host.owner_uid, self.read_only)
    }
}
