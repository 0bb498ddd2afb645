//! What an agent looks for in a repository, and what was found. Both cross the wall of Git's enclos, as JSON.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conventions {
    /// Groups of instruction files. Each folder gives those of the first group of which it has any.
    pub files: Vec<Vec<String>>,
    /// A folder in which each Markdown file is an instruction file too.
    pub rules: Option<String>,
    /// Groups of folders of skills. Only the first group that has a skill counts.
    pub skills: Vec<Vec<String>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RepositoryInstructions {
    pub documents: Vec<Document>,
    pub skills: Vec<RepositorySkill>,
    /// The documents, and all that is in the skills' folders. Each waits in `transit`, under its `transit_name`.
    pub files: Vec<CopiedFile>,
    /// A path and the cause, each.
    pub left_out: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Document {
    pub path: String,
    /// The paths that it is for, unless it is for all.
    pub scope: Option<String>,
    /// Absent if there is no room for it in a prompt.
    pub text: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RepositorySkill {
    pub name: String,
    pub path: String,
    pub description: String,
    /// A person must ask for it by its name.
    pub on_request: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CopiedFile {
    pub path: String,
    pub executable: bool,
}

impl CopiedFile {
    pub fn transit_name(index: usize) -> String {
        format!("instructions-{index}")
    }
}
