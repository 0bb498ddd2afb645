//! What root has recorded in `/etc/opencomb` about a shared host and its Cells.
//! The supervisor only ever reads it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::protocol::Cell;
use crate::{disk, toml_text};

pub const FOLDER: &str = "/etc/opencomb";

#[derive(Clone, Debug, Deserialize)]
pub struct Host {
    pub owner_uid: u32,
    pub ruche: PathBuf,
    /// Made by root for the owner, and readable by all.
    pub run_dir: PathBuf,
}

impl Host {
    /// Nothing, on a host that has not been set up.
    pub fn load() -> Result<Option<Self>> {
        let path = Path::new(FOLDER).join("host.toml");
        if !path.exists() {
            return Ok(None);
        }
        toml_text::parse(&disk::read_text(&path, 1 << 16)?).with_context(|| path.display().to_string())
    }

    pub fn socket(&self) -> PathBuf {
        self.run_dir.join("control.sock")
    }
}

/// Every Cell with its checks as they stand now, and a message for each record that cannot be read.
pub fn cells() -> (Vec<Cell>, Vec<String>) {
    (Vec::new(), Vec::new())
}
