//! The sealed list of a release's files and skills.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::skill::{SKILL_FILE, Skill};
use crate::base::text;
use crate::model::sceau;

const FORMAT: u32 = 1;
const LONGEST_VERSION: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    pub version: String,
    pub sha256: String,
    pub skills: Vec<Skill>,
    /// In the order of their paths' bytes.
    pub(super) files: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Item {
    pub path: String,
    pub bytes: u64,
    pub executable: bool,
    pub sha256: String,
}

/// A version is part of a file's name.
pub fn check_version(version: &str) -> Result<()> {
    ensure!(
        version.len() <= LONGEST_VERSION
            && version.starts_with(|c: char| c.is_ascii_alphanumeric())
            && version.chars().all(|c| c.is_ascii_alphanumeric() || ".-_+".contains(c)),
        "`{}` cannot be a version; use up to {LONGEST_VERSION} of A-Z, a-z, 0-9 and `.-_+`, starting with a letter or a digit",
        text::one_line(&text::shorten(version, 70))
    );
    Ok(())
}

/// The name of a release's folder.
pub fn label(version: &str, sha256: &str) -> String {
    format!("{version}@{sha256:.12}")
}

impl Manifest {
    pub(super) fn new(version: &str, skills: Vec<Skill>, files: Vec<Item>) -> Self {
        let line = |item: &Item| {
            format!("{} {} {}\n", item.sha256, if item.executable { 'x' } else { '-' }, item.path)
        };
        let sha256 = sceau::sha256(files.iter().map(line).collect::<String>());
        Self { format: FORMAT, version: version.to_owned(), sha256, skills, files }
    }

    pub fn parse(document: &str) -> Result<Self> {
        let value: serde_json::Value = serde_json::from_str(document)?;
        ensure!(
            value["format"] == FORMAT,
            "its manifest has format {}; upgrade OpenComb to read it",
            value["format"]
        );
        serde_json::from_value(value).context("its manifest is not understood")
    }

    pub fn document(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    pub fn label(&self) -> String {
        label(&self.version, &self.sha256)
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|item| item.bytes).sum()
    }

    /// The section of a bee's instructions. Only names and descriptions: a skill's body is read when it is needed.
    pub fn catalogue(&self) -> String {
        let mut text = format!(
            "\n# Skills\n\nThe company's skills, release {}, are in the folder $OPENCOMB_WORKFLOW, read-only. Before a task \
             that one of them describes, read its file and follow it. The Phares and the mission outrank it.\n\n",
            self.version
        );
        text.extend(self.skills.iter().map(|Skill { name, description }| {
            format!("- {name} ($OPENCOMB_WORKFLOW/{name}/{SKILL_FILE}): {description}\n")
        }));
        text
    }
}
