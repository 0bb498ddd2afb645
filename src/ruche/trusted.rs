//! The hosts whose content is not of public origin.

use anyhow::{Result, ensure};

use super::Ruche;

impl Ruche {
    pub fn trusted_hosts(&self) -> Result<Vec<String>> {
        self.rows("SELECT rule FROM trusted_hosts ORDER BY rule", [], |row| Ok(row.get(0)?))
    }

    pub fn set_trusted(&self, rule: &str, trusted: bool) -> Result<()> {
        let sql = if trusted {
            "REPLACE INTO trusted_hosts VALUES (?)"
        } else {
            "DELETE FROM trusted_hosts WHERE rule = ?"
        };
        ensure!(self.change(sql, [rule])?, "{rule} is not trusted; see `opencomb teinte list`");
        Ok(())
    }
}
