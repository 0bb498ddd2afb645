//! Tells whether two employees hold one credential, from OpenClaw's own store.
//! Only salted hashes leave it.

use anyhow::Result;
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use serde_json::Value;

use super::Gateway;
use crate::model::sceau;

/// OpenClaw uses one or the other, depending on what first made its state.
const STORES: [(&str, &str, &str); 2] = [
    (
        "agents/main/agent/openclaw-agent.sqlite",
        "auth_profile_store",
        "SELECT store_json FROM auth_profile_store",
    ),
    (
        "state/openclaw.sqlite",
        "config_machine_state",
        "SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store'",
    ),
];
/// Two logins to one ChatGPT account have different tokens, and colleagues share an `accountId`.
const IDENTIFYING: [&str; 4] = ["key", "token", "refresh", "email"];

impl Gateway {
    /// Call it as the employee.
    pub fn credential_marks(&self, salt: &str) -> Result<Vec<String>> {
        let mut marks = Vec::new();
        for (file, table, sql) in STORES {
            let file = self.home.join(".openclaw").join(file);
            if !file.exists() {
                continue;
            }
            let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            if database.table_exists(None, table)?
                && let Some(store) = database.query_row(sql, [], |row| row.get::<_, String>(0)).optional()?
            {
                let profile = &serde_json::from_str::<Value>(&store)?["profiles"][self.profile_id()];
                let values = IDENTIFYING
                    .iter()
                    .filter_map(|field| profile[field].as_str())
                    .filter(|value| !value.is_empty());
                marks.extend(values.map(|value| sceau::sha256(format!("{salt}{value}"))));
            }
        }
        Ok(marks)
    }
}
