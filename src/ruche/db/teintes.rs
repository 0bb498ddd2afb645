//! The hosts whose content is not of public origin, and the lent folders whose content is.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rusqlite::params;

use crate::model::teinte::Teinte;
use crate::propolis::proxy::Rule;
use crate::ruche::database::{Database, json};

#[derive(Clone, Copy)]
pub struct Teintes<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl Teintes<'_> {
    pub fn trusted_hosts(&self) -> Result<Vec<String>> {
        self.db.rows("SELECT rule FROM trusted_hosts ORDER BY rule", [], |row| Ok(row.get(0)?))
    }

    pub fn trusted_rules(&self) -> Result<Vec<Rule>> {
        self.trusted_hosts()?.iter().map(|rule| rule.parse()).collect()
    }

    pub fn tinted_paths(&self) -> Result<Vec<(PathBuf, Teinte)>> {
        self.db.rows("SELECT * FROM tinted_paths", [], |row| {
            Ok((row.get::<_, String>("path")?.into(), json(row, "teinte")?))
        })
    }

    /// The first mark stands.
    pub fn tint_path(&self, path: &Path, teinte: &Teinte) -> Result<()> {
        let values = params![path.to_str(), serde_json::to_string(teinte)?];
        self.db.change("INSERT OR IGNORE INTO tinted_paths VALUES (?, ?)", values).map(drop)
    }

    pub fn clear_path(&self, path: &Path) -> Result<()> {
        self.db.change("DELETE FROM tinted_paths WHERE path = ?", [path.to_str()]).map(drop)
    }

    pub fn set_trusted(&self, rule: &str, trusted: bool) -> Result<()> {
        let sql = if trusted {
            "REPLACE INTO trusted_hosts VALUES (?)"
        } else {
            "DELETE FROM trusted_hosts WHERE rule = ?"
        };
        ensure!(self.db.change(sql, [rule])?, "{rule} is not trusted; see `opencomb teinte list`");
        Ok(())
    }
}
