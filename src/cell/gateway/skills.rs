//! A Gateway's skills: where it looks for the company's, which it has, and a safe moment to change them.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::message::{items, string};
use super::{Client, Gateway};
use crate::base::disk;

pub struct ListedSkill {
    pub name: String,
    pub source: SkillSource,
    pub description: String,
    /// The host has all that its front matter requires.
    pub eligible: bool,
}

#[derive(Clone, Copy)]
pub enum SkillSource {
    /// Found through `skills_link`, or in a plugin.
    Extra,
    Bundled,
    /// From the employee's workspace or home.
    Personal,
}

impl Gateway {
    /// OpenClaw watches this link, and loads the skills in the folder that it names.
    pub fn skills_link(&self) -> PathBuf {
        self.private("workflow")
    }

    pub(super) fn own_skills(&self) -> PathBuf {
        self.private("skills")
    }

    /// OpenClaw names no MCP tool in its prompt, so without this skill the AI would not know that bees exist.
    pub(super) fn write_bees_skill(&self) -> Result<()> {
        let folder = self.own_skills().join("opencomb-bees");
        disk::private_folder(&folder)?;
        disk::write(&folder.join("SKILL.md"), include_bytes!("bees-skill.md"), 0o600)
    }
}

impl Client {
    /// For each name, the skill that wins.
    pub async fn skills(&self) -> Result<Vec<ListedSkill>> {
        let listed = |skill: &Value| ListedSkill {
            name: string(&skill["name"]),
            source: match skill["source"].as_str() {
                Some("openclaw-extra") => SkillSource::Extra,
                _ if skill["bundled"] == true => SkillSource::Bundled,
                _ => SkillSource::Personal,
            },
            description: string(&skill["description"]),
            eligible: skill["eligible"] == true,
        };
        Ok(items(&self.call("skills.status", json!({})).await?["skills"]).map(listed).collect())
    }

    /// Does `work` only if no turn, sub-agent or background command is running, and lets none start meanwhile.
    /// OpenClaw checks and closes in one step, and opens again by itself after two minutes. For an administrator.
    pub async fn while_idle<T>(&self, work: impl Future<Output = T>) -> Result<Option<T>> {
        let hold = self.call("gateway.suspend.prepare", json!({"requestId": "opencomb-keeper"})).await?;
        match hold["status"].as_str() {
            Some("ready") => {
                let outcome = work.await;
                self.call("gateway.suspend.resume", json!({"suspensionId": hold["suspensionId"]})).await?;
                Ok(Some(outcome))
            }
            Some("busy") => Ok(None),
            _ => bail!("the Gateway does not say whether it is idle"),
        }
    }
}
