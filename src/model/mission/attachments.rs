//! What comes with a mission besides its text: files, and a repository or a project.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::name::Name;
use crate::base::text;
use crate::model::ids::{MissionId, ProjectId};

const LONGEST_PATH: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attachments {
    pub files: Vec<MissionFile>,
    pub repo: Option<Repo>,
    #[serde(rename = "project_terms", skip_serializing_if = "Option::is_none")]
    pub project: Option<ProjectTerms>,
}

impl Attachments {
    /// Whether its bee works in a clone, and hands in a branch.
    pub fn has_clone(&self) -> bool {
        self.repo.is_some() || self.project.is_some()
    }
}

/// What an approval covers of a project.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProjectTerms {
    pub id: ProjectId,
    pub name: Name,
    pub branch: String,
    /// The commit to start from, in the place of the branch's tip.
    pub base: Option<String>,
    /// The missions whose work it starts from.
    pub after: Vec<MissionId>,
    /// For a goal, the bees that its steps may go to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub team: Vec<Name>,
}

/// A file that goes to a bee, or comes from one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MissionFile {
    pub path: String,
    pub bytes: u64,
    /// Kept only for a file that a bee made.
    #[serde(default)]
    pub executable: bool,
    pub sha256: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repo {
    /// The operatrice's repository, which the supervisor never opens.
    pub path: String,
    /// The commit that the bee starts from.
    pub base: String,
    /// Of the Git bundle that holds that commit, its history and its tags.
    pub sha256: String,
    /// The SHA-256 of the archive of its submodules and LFS content, if it has either.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supplies: Option<String>,
}

/// A file's path stays under the folder that it is put in, and cannot make that folder a Git repository.
pub fn check_path(path: &str) -> Result<()> {
    let plain = |part: &str| !matches!(part, "" | "." | "..") && !part.eq_ignore_ascii_case(".git");
    ensure!(
        path.len() <= LONGEST_PATH,
        "the path `{}` is over {LONGEST_PATH} bytes; shorten it",
        text::shorten(path, 80)
    );
    ensure!(
        path.split('/').all(plain) && !path.chars().any(text::is_hidden),
        "`{}` cannot name a mission's file; use a plain relative path",
        text::shorten(path, 80)
    );
    Ok(())
}

pub fn is_commit(id: &str) -> bool {
    matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The branch that a mission's work is on, in the bee's clone and in the operatrice's repository.
pub fn branch(mission: MissionId) -> String {
    format!("opencomb/mission-{mission}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_leave_its_folder() {
        assert!(check_path("notes/résumé 2.md").is_ok());
        for bad in
            ["", "/etc/passwd", "../x", "a/../../x", "a//b", "a/.GIT/config", ".g\u{200c}it/config", "a\nb"]
        {
            assert!(check_path(bad).is_err(), "{bad}");
        }
    }
}
