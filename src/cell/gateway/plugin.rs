//! Our plugin for OpenClaw, `plugin.js`: its files, its settings, and the ledger that it keeps.
//! Root writes its files, so no employee's AI can change what it does.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Gateway;
use crate::base::disk;
use crate::host;
use crate::model::records::{Allowance, DayOfSpending};

pub const ID: &str = "opencomb";
const LEDGER: &str = "spending.json";
const LEDGER_FORMAT: u32 = 1;

pub fn folder() -> PathBuf {
    host::path("plugin")
}

/// Each with its text.
pub fn files() -> [(PathBuf, String); 3] {
    let package =
        json!({"name": ID, "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.js"]}});
    let manifest = json!({"id": ID, "activation": {"onStartup": true}, "configSchema": {"type": "object"}});
    [
        ("package.json", package.to_string()),
        ("openclaw.plugin.json", manifest.to_string()),
        ("index.js", include_str!("plugin.js").to_owned()),
    ]
    .map(|(name, text)| (folder().join(name), text))
}

impl Gateway {
    pub(super) fn plugin_settings(&self) -> Value {
        let Allowance { daily_tokens, daily_dollars, price } = self.terms.allowance;
        json!({
            "rules": host::rules::file(),
            // From the home, which a throwaway Gateway has elsewhere.
            "ledger": format!(".opencomb/{LEDGER}"),
            "profile": self.profile_id(),
            "dailyTokens": daily_tokens,
            "dailyDollars": daily_dollars,
            "price": price,
        })
    }

    /// Its latest days, newest first.
    pub fn spending(&self) -> Result<Vec<DayOfSpending>> {
        #[derive(Deserialize)]
        struct Ledger {
            format: u32,
            days: Vec<DayOfSpending>,
        }
        let Ledger { format: stored, days } =
            serde_json::from_str(&disk::read_text(&self.private(LEDGER), 1 << 14)?)?;
        ensure!(stored == LEDGER_FORMAT, "its format is {stored}");
        Ok(days)
    }
}
