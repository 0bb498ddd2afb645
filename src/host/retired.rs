//! The ids of Cells that were removed. Files outside a home may still belong to one, so no new account gets it.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Record, path, stored};
use crate::base::name::Name;

#[derive(Default, Serialize, Deserialize)]
pub struct Retired {
    pub cells: Vec<RetiredCell>,
}

#[derive(Serialize, Deserialize)]
pub struct RetiredCell {
    pub name: Name,
    pub uid: u32,
    pub gid: u32,
    pub archive: PathBuf,
}

impl Retired {
    pub const FILE: &str = "retired.toml";

    pub fn load() -> Result<Self> {
        Ok(stored::read(&path(Self::FILE))?.unwrap_or_default())
    }

    pub fn add(name: &Name, [uid, gid]: [u32; 2], archive: PathBuf) -> Result<()> {
        let mut all = Self::load()?;
        all.cells.retain(|cell| cell.uid != uid);
        all.cells.push(RetiredCell { name: name.clone(), uid, gid, archive });
        stored::write(&path(Self::FILE), &all)
    }

    /// For a Cell that is back, whose archive no longer holds all its work.
    pub fn forget(back: &Record) -> Result<()> {
        let mut all = Self::load()?;
        let count = all.cells.len();
        all.cells.retain(|cell| cell.uid != back.uid);
        if all.cells.len() == count { Ok(()) } else { stored::write(&path(Self::FILE), &all) }
    }
}
