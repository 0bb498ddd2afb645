//! `host.toml`: who owns this host's ruche, where it is, and what starts its services.
//! It never starts a service.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{path, stored};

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

    pub fn require_ruche(&self) -> Result<()> {
        ensure!(
            self.ruche.join("opencomb.toml").try_exists().unwrap_or(true),
            "this host's ruche is no longer at {}; put it back, restore a backup, or give its new place with \
             `sudo opencomb setup --ruche DIR`",
            self.ruche.display()
        );
        Ok(())
    }

    pub fn socket(&self) -> PathBuf {
        self.run_dir.join("control.sock")
    }
}
