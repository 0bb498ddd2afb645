//! One Cell as root recorded it, and where its files are.
//! A record holds no secret: everyone on the host can read it.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{path, stored};
use crate::base::name::Name;
use crate::model::records::CellTerms;

/// OpenClaw's optional features use ports up to 110 above the Gateway's own.
pub const PORT_BLOCK: u16 = 120;

/// What happens when an employee's AI wants to run a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum CommandPolicy {
    /// The employee approves each new command
    #[default]
    Ask,
    /// Commands run without a question
    Allow,
    /// The AI has no shell
    Deny,
}

/// An OpenAI-compatible endpoint, used with the employee's own key in place of a ChatGPT login.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    pub base_url: String,
    /// One name, or several with commas between them.
    pub model: String,
}

impl Provider {
    /// Those that the employee may pick. The first is the default.
    pub fn models(&self) -> impl Iterator<Item = &str> {
        self.model.split(',')
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// Also the name of the account and of its private group.
    pub name: Name,
    pub uid: u32,
    pub gid: u32,
    pub home: PathBuf,
    pub workspace: PathBuf,
    /// The Gateway's port, and the first of the Cell's block.
    pub port: u16,
    pub full_name: String,
    pub email: String,
    pub gui: bool,
    pub enabled: bool,
    pub sftp: bool,
    pub commands: CommandPolicy,
    /// The Gateway's `PATH`.
    pub path: String,
    /// The account was there before the Cell, so it is never deleted.
    pub adopted: bool,
    /// False until `cell add` has done every step.
    pub complete: bool,
    pub provider: Option<Provider>,
    /// In a file of their own, so that an earlier release still reads the record after a rollback.
    #[serde(skip)]
    pub terms: CellTerms,
}

impl Record {
    /// Every record that can be read, by name, and a message for each of the others.
    pub fn all() -> (Vec<Self>, Vec<String>) {
        let (mut records, mut problems) = (Vec::<Self>::new(), Vec::new());
        for name in stored::names("cells") {
            match name.and_then(|name| Self::find(&name)) {
                Ok(Some(record)) => match records.iter().find(|other| other.uid == record.uid) {
                    Some(other) => {
                        problems.push(format!("{}: {} has the same uid", record.file().display(), other.name))
                    }
                    None => records.push(record),
                },
                Ok(None) => {}
                Err(error) => problems.push(format!("{error:#}")),
            }
        }
        (records, problems)
    }

    /// For rules that cover the whole host: leaving a Cell out of them would open it.
    pub fn all_or_error() -> Result<Vec<Self>> {
        let (records, problems) = Self::all();
        ensure!(problems.is_empty(), "mend this record first: {}", problems.join("; "));
        Ok(records)
    }

    pub fn find(name: &Name) -> Result<Option<Self>> {
        let file = Self::file_of(name);
        let Some(record) = stored::read::<Self>(&file)? else { return Ok(None) };
        record.validate(name).with_context(|| file.display().to_string())?;
        Ok(Some(Self { terms: stored::read(&record.terms_file())?.unwrap_or_default(), ..record }))
    }

    pub fn named(name: &Name) -> Result<Self> {
        Self::find(name)?.with_context(|| format!("there is no Cell named {name}; see `opencomb cell list`"))
    }

    /// The Cell of the user with this uid.
    pub fn of_uid(uid: u32) -> Result<Self> {
        let (records, problems) = Self::all();
        records.into_iter().find(|record| record.uid == uid).with_context(|| match problems.first() {
            Some(problem) => format!("no readable Cell has uid {uid}; tell the operatrice: {problem}"),
            None => format!("uid {uid} has no Cell; the operatrice makes one with `sudo opencomb cell add`"),
        })
    }

    pub fn save(&self) -> Result<()> {
        self.validate(&self.name)?;
        stored::write(&self.terms_file(), &self.terms)?;
        stored::write(&self.file(), self)
    }

    pub fn terms_file(&self) -> PathBuf {
        path(format!("terms/{}.toml", self.name))
    }

    pub fn file(&self) -> PathBuf {
        Self::file_of(&self.name)
    }

    /// OpenClaw's configuration. Like the token, root writes it and only this Cell reads it.
    pub fn config_file(&self) -> PathBuf {
        path(format!("gateways/{}.json", self.name))
    }

    pub fn token_file(&self) -> PathBuf {
        path(format!("gateways/{}.token", self.name))
    }

    pub fn ports(&self) -> RangeInclusive<u16> {
        self.port..=self.port + (PORT_BLOCK - 1)
    }

    fn file_of(name: &Name) -> PathBuf {
        path(format!("cells/{name}.toml"))
    }

    fn validate(&self, name: &Name) -> Result<()> {
        ensure!(self.name == *name, "it describes {}, not {name}; rename the file", self.name);
        ensure!(self.uid != 0 && self.gid != 0, "a Cell cannot be root");
        ensure!((1024..=u16::MAX - PORT_BLOCK).contains(&self.port), "`port` must be from 1024 to 65415");
        ensure!(self.home.is_absolute(), "`home` must be a full path");
        ensure!(self.workspace.starts_with(&self.home), "`workspace` must be inside `home`");
        Ok(())
    }
}

#[cfg(test)]
impl Record {
    pub fn example(name: &str, uid: u32, port: u16) -> Self {
        let home = PathBuf::from("/home").join(name);
        Self {
            name: name.parse().unwrap(),
            uid,
            gid: uid,
            workspace: home.join("workspace"),
            home,
            port,
            full_name: "iOS Developer".into(),
            email: format!("{name}@example.com"),
            gui: false,
            enabled: true,
            sftp: false,
            commands: CommandPolicy::Ask,
            path: "/usr/bin:/bin".into(),
            adopted: false,
            complete: true,
            provider: None,
            terms: CellTerms::default(),
        }
    }
}
