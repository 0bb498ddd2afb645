//! The settings of one Gateway, from its Cell's record.
//! It never starts or reaches the Gateway.

use std::path::PathBuf;

use anyhow::Result;

use crate::base::disk;
use crate::host::{CommandPolicy, OpenClaw, Provider, Record};
use crate::model::records::CellTerms;

/// All that it takes to configure, launch and reach a Gateway. Change `home`, `workspace`, `config_file`
/// and `port` to get a throwaway one with the same settings.
#[derive(Clone)]
pub struct Gateway {
    pub node: PathBuf,
    /// OpenClaw's `openclaw.mjs`.
    pub entry: PathBuf,
    pub user: String,
    pub home: PathBuf,
    pub workspace: PathBuf,
    /// Where `config()` is stored.
    pub config_file: PathBuf,
    pub port: u16,
    pub token: String,
    /// The `PATH` of the AI's commands.
    pub path: String,
    pub commands: CommandPolicy,
    /// Absent for a ChatGPT login with the Codex runtime.
    pub provider: Option<Provider>,
    pub terms: CellTerms,
}

impl Gateway {
    /// Only root and the employee can read the token that this needs.
    pub fn of(record: &Record) -> Result<Self> {
        let OpenClaw { node, entry } = OpenClaw::load()?;
        Ok(Self {
            node,
            entry,
            user: record.name.to_string(),
            home: record.home.clone(),
            workspace: record.workspace.clone(),
            config_file: record.config_file(),
            port: record.port,
            token: disk::read_text(&record.token_file(), 4096)?.trim().to_owned(),
            path: record.path.clone(),
            commands: record.commands,
            provider: record.provider.clone(),
            terms: record.terms.clone(),
        })
    }

    /// One of our own files in the employee's home. OpenClaw keeps its state in `~/.openclaw`.
    pub fn private(&self, name: &str) -> PathBuf {
        self.home.join(".opencomb").join(name)
    }
}

#[cfg(test)]
impl Gateway {
    pub fn example() -> Self {
        Self {
            node: "/opt/node/bin/node".into(),
            entry: "/opt/openclaw/openclaw.mjs".into(),
            user: "support".into(),
            home: "/home/support".into(),
            workspace: "/home/support/workspace".into(),
            config_file: "/etc/opencomb/gateways/support.json".into(),
            port: 20_000,
            token: "made-up-token".into(),
            path: "/usr/bin:/bin".into(),
            commands: CommandPolicy::Ask,
            provider: None,
            terms: CellTerms::default(),
        }
    }
}
