//! Forges, and the pull requests and issues on them.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ForgeKind {
    Github,
    Gitlab,
    Gitea,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PullState {
    Open,
    Merged,
    /// Without being merged.
    Closed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRequest {
    /// As the forge shows it, within its repository.
    pub number: u64,
    pub url: String,
    pub state: PullState,
}

/// One of a forge's issues. Also a stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Issue {
    /// The forge's own, which outlasts a change of the repository's name.
    pub id: u64,
    /// As the forge shows it, within its repository.
    pub number: u64,
    pub url: String,
}
