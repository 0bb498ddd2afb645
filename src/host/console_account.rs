//! An account that OpenComb made so that someone's SSH login lands in the console.
//! It never gives a role: the supervisor keeps those.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{path, stored};
use crate::base::name::Name;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConsoleAccount {
    pub name: Name,
    /// Also the id of its private group.
    pub uid: u32,
    pub home: PathBuf,
    pub enabled: bool,
}

impl ConsoleAccount {
    /// Of this process's account. One whose login lands in the console must not get a shell by way of it, so in doubt
    /// it has none.
    pub fn has_shell() -> bool {
        let uid = nix::unistd::geteuid();
        uid.is_root()
            || Self::all().is_ok_and(|accounts| accounts.iter().all(|account| account.uid != uid.as_raw()))
    }

    pub fn all() -> Result<Vec<Self>> {
        let found = stored::names("consoles").into_iter().map(|name| Self::find(&name?));
        found.filter_map(Result::transpose).collect()
    }

    pub fn find(name: &Name) -> Result<Option<Self>> {
        stored::read(&file(name))
    }

    pub fn save(&self) -> Result<()> {
        stored::write(&file(&self.name), self)
    }
}

fn file(name: &Name) -> PathBuf {
    path(format!("consoles/{name}.toml"))
}
