//! Who each uid is. A uid that is not listed gets nothing.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use nix::unistd::{Uid, User, geteuid};

use super::core::Core;
use crate::protocol::{Grant, Role};

pub type People = HashMap<u32, Person>;

#[derive(Clone, Debug, PartialEq)]
pub struct Person {
    pub user: String,
    pub role: Role,
}

impl Person {
    /// How seals and records name them.
    pub fn principal(&self) -> String {
        format!("{}:{}", self.role, self.user)
    }
}

impl Core {
    pub fn publish_people(&self) -> Result<()> {
        // A uid can be given to a new account after the old one is deleted.
        let still_theirs =
            |grant: &Grant| account(&grant.name).is_ok_and(|user| user.uid.as_raw() == grant.uid);
        let granted = self.ruche.grants()?.into_iter().filter(still_theirs);
        let mut people: People =
            granted.map(|grant| (grant.uid, Person { user: grant.name, role: grant.role })).collect();
        for cell in self.cells.list() {
            people.remove(&cell.uid);
            people.extend(
                cell.enabled
                    .then(|| (cell.uid, Person { user: cell.name.to_string(), role: Role::Employee })),
            );
        }
        people.extend(owners().map(|(uid, user)| (uid, Person { user, role: Role::Operatrice })));
        self.handle.people.send_if_modified(|known| std::mem::replace(known, people.clone()) != people);
        Ok(())
    }

    pub fn grant(&self, user: &str, role: Role) -> Result<()> {
        ensure!(role != Role::Employee, "an employee is made with `sudo opencomb cell add`");
        let account = account(user)?;
        let uid = account.uid.as_raw();
        ensure!(owners().all(|(owner, _)| owner != uid), "{user} is always an operatrice");
        ensure!(
            self.cells.list().iter().all(|cell| cell.uid != uid),
            "{user} is a Cell, whose AI runs commands as that account; grant the role to a separate account"
        );
        self.ruche.grant(&account.name, uid, role)?;
        self.publish_people()
    }

    pub fn revoke(&self, user: &str) -> Result<()> {
        self.ruche.revoke(user)?;
        self.publish_people()
    }

    pub fn roles(&self) -> Result<Vec<Grant>> {
        let fixed = owners().map(|(uid, name)| Grant {
            name,
            state: "always".to_owned(),
            role: Role::Operatrice,
            uid,
        });
        Ok(fixed.chain(self.ruche.grants()?).collect())
    }
}

/// The ruche's owner, and root.
fn owners() -> impl Iterator<Item = (u32, String)> {
    let root = (!geteuid().is_root()).then_some(Uid::from_raw(0));
    [geteuid()].into_iter().chain(root).map(|uid| {
        (
            uid.as_raw(),
            User::from_uid(uid).ok().flatten().map_or_else(|| format!("uid-{uid}"), |user| user.name),
        )
    })
}

fn account(user: &str) -> Result<User> {
    User::from_name(user)?
        .with_context(|| format!("this host has no account `{user}`; with sudo, --ssh-key FILE makes one"))
}
