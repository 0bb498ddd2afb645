//! The roles that have been granted to accounts of the host.

use anyhow::{Result, ensure};
use rusqlite::params;

use crate::model::records::{Grant, Role};
use crate::ruche::database::{Database, word};

#[derive(Clone, Copy)]
pub struct Roles<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl Roles<'_> {
    pub fn grant(&self, user: &str, uid: u32, role: Role) -> Result<()> {
        self.db.change("REPLACE INTO roles VALUES (?, ?, ?)", params![user, uid, role.to_string()]).map(drop)
    }

    pub fn revoke(&self, user: &str) -> Result<()> {
        let revoked = self.db.change("DELETE FROM roles WHERE user = ?", [user])?;
        ensure!(revoked, "no role was granted to `{user}`; see `opencomb role list`");
        Ok(())
    }

    pub fn list(&self) -> Result<Vec<Grant>> {
        self.db.rows("SELECT * FROM roles ORDER BY user", [], |row| {
            Ok(Grant {
                name: row.get("user")?,
                state: "granted".to_owned(),
                role: word(row, "role")?,
                uid: row.get("uid")?,
            })
        })
    }
}
