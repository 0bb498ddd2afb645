//! Who each uid is. A uid that is not listed gets nothing.

use std::collections::HashMap;
use std::mem;

use anyhow::{Context, Result, ensure};
use nix::unistd::{Uid, User, geteuid};
use tokio::sync::watch;

use crate::base::name::Name;
use crate::model::author::Author;
use crate::protocol::{Cell, Grant, Role};
use crate::ruche::Ruche;

pub type Directory = HashMap<u32, Person>;

#[derive(Clone, Debug, PartialEq)]
pub struct Person {
    pub user: String,
    pub role: Role,
}

impl Person {
    pub fn author(&self) -> Author {
        Author::person(self.role, &self.user)
    }

    /// A keeper is known by its uid alone, so it cannot speak for another Cell.
    pub fn cell(&self) -> Result<Name> {
        ensure!(self.role == Role::Employee, "only a Cell's own account has a keeper");
        self.user.parse()
    }
}

pub struct People {
    pub directory: watch::Sender<Directory>,
    /// The ruche's owner, and root.
    pub owners: Vec<Grant>,
    /// A uid can be given to a new account after the old one is deleted.
    pub lapsed: Vec<Grant>,
}

impl People {
    pub fn new() -> Self {
        let owner = |uid: Uid| Grant {
            name: User::from_uid(uid).ok().flatten().map_or_else(|| format!("uid-{uid}"), |user| user.name),
            state: "always".to_owned(),
            role: Role::Operatrice,
            uid: uid.as_raw(),
        };
        let root = (!geteuid().is_root()).then_some(Uid::from_raw(0));
        let owners = [geteuid()].into_iter().chain(root).map(owner).collect();
        Self { directory: watch::Sender::default(), owners, lapsed: Vec::new() }
    }

    pub fn publish(&self, ruche: &Ruche, cells: &[Cell]) -> Result<()> {
        let entry = |grant: &Grant| (grant.uid, Person { user: grant.name.clone(), role: grant.role });
        let has_lapsed =
            |grant: &Grant| self.lapsed.iter().any(|old| old.name == grant.name && old.uid == grant.uid);
        let mut directory: Directory =
            ruche.roles().list()?.iter().filter(|grant| !has_lapsed(grant)).map(entry).collect();
        for cell in cells {
            directory.remove(&cell.uid);
            if cell.enabled {
                directory.insert(cell.uid, Person { user: cell.name.to_string(), role: Role::Employee });
            }
        }
        directory.extend(self.owners.iter().map(entry));
        self.directory.send_if_modified(|known| mem::replace(known, directory.clone()) != directory);
        Ok(())
    }
}

/// It may wait for a directory service.
pub fn account(user: &str) -> Result<User> {
    User::from_name(user)?
        .with_context(|| format!("this host has no account `{user}`; with sudo, --ssh-key FILE makes one"))
}
