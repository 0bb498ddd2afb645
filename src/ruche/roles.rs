//! The roles that have been granted to accounts of the host.

use anyhow::{Result, ensure};
use rusqlite::params;

use super::Ruche;
use super::database::word;
use crate::model::records::{Grant, Role};

impl Ruche {
    pub fn grant(&self, user: &str, uid: u32, role: Role) -> Result<()> {
        self.change("REPLACE INTO roles VALUES (?, ?, ?)", params![user, uid, role.to_string()]).map(drop)
    }

    pub fn revoke(&self, user: &str) -> Result<()> {
        let revoked = self.change("DELETE FROM roles WHERE user = ?", [user])?;
        ensure!(revoked, "no role was granted to `{user}`; see `opencomb role list`");
        Ok(())
    }

    pub fn grants(&self) -> Result<Vec<Grant>> {
        self.rows("SELECT * FROM roles ORDER BY user", [], |row| {
            Ok(Grant {
                name: row.get("user")?,
                state: "granted".to_owned(),
                role: word(row, "role")?,
                uid: row.get("uid")?,
            })
        })
    }
}
