//! A project: a Git repository that bees work on, with its branch, its commands and its forge.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::forges::ForgeKind;
use super::words::{Facts, listed, words};
use crate::base::language::{t, term, tr};
use crate::base::name::Name;
use crate::base::text;
use crate::model::ids::ProjectId;

const DEFAULT_MINUTES: u32 = 30;
/// The most of a project's issues that wait for approval as missions. Further ones wait on the forge.
pub const MOST_FROM_ISSUES: u32 = 500;

words!(
    /// How its last fetch ended.
    ProjectState { Synced, Unreachable }
);

/// What is sealed. A stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProjectSettings {
    pub address: String,
    pub branch: String,
    pub setup: Option<String>,
    pub check: Option<String>,
    /// The time limit of each of those two commands.
    pub minutes: u32,
    /// The Coffre's secret that holds the forge's token.
    pub key: Option<String>,
    pub forge: Option<ForgeKind>,
    /// The root of the forge's API, where the address does not lead to it.
    pub forge_api: Option<String>,
    /// The other addresses from which submodules and LFS content may come.
    pub fetch_from: Vec<String>,
    /// The Cells that may propose missions on it.
    pub open_to: Vec<Name>,
    pub public: bool,
    /// Where the forge's open issues go. The first whose label an issue has takes it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub issues: Vec<IssueRoute>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IssueRoute {
    pub label: String,
    pub bee: Name,
}

/// What an employee is told of a project that is open to them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenProject {
    pub name: Name,
    pub branch: String,
}

/// What is absent stays as it is. An empty text clears its setting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectChanges {
    pub address: Option<String>,
    pub branch: Option<String>,
    pub setup: Option<String>,
    pub check: Option<String>,
    pub minutes: Option<u32>,
    pub key: Option<String>,
    pub forge: Option<ForgeKind>,
    pub forge_api: Option<String>,
    pub fetch_from: Option<Vec<String>>,
    pub open_to: Option<Vec<Name>>,
    pub public: Option<bool>,
    /// Each as `LABEL=BEE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issues: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Project {
    pub id: ProjectId,
    pub name: Name,
    pub state: ProjectState,
    pub revision: u32,
    #[serde(flatten)]
    pub settings: ProjectSettings,
    /// Its branch's last commit, when it was last `synced`.
    pub tip: String,
    pub synced: Timestamp,
    /// Why its last fetch failed.
    pub problem: Option<String>,
    /// The submodules and LFS files that its clones would lack, each with the reason.
    pub lacks: Vec<String>,
    /// How many of its missions wait for a decision.
    pub waiting: u32,
    /// How many missions from its issues wait for approval.
    #[serde(default)]
    pub from_issues: u32,
}

/// Each answer of a request that fetches a project. The project is the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fetching {
    /// One of Git's lines, for a client that asked for them.
    Progress(String),
    Project(Box<Project>),
}

impl Default for ProjectSettings {
    fn default() -> Self {
        Self {
            address: String::new(),
            branch: String::new(),
            setup: None,
            check: None,
            minutes: DEFAULT_MINUTES,
            key: None,
            forge: None,
            forge_api: None,
            fetch_from: Vec::new(),
            open_to: Vec::new(),
            public: false,
            issues: Vec::new(),
        }
    }
}

impl std::fmt::Display for IssueRoute {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}={}", self.label, self.bee)
    }
}

impl Project {
    pub fn facts(&self) -> Facts {
        let ProjectSettings {
            address,
            branch,
            setup,
            check,
            minutes,
            key,
            forge,
            forge_api,
            fetch_from,
            open_to,
            public,
            issues,
        } = &self.settings;
        let unchecked = || {
            tr("none, so its missions read `not checked`", "aucune : ses missions sont `non vérifiées`")
                .to_owned()
        };
        let time =
            self.synced.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %T").to_string();
        let forge = forge.map(|forge| forge.to_string()).into_iter().chain(forge_api.clone());
        vec![
            ("state", term(self.state.into()).to_owned()),
            ("reason", self.problem.clone().unwrap_or_default()),
            ("address", address.clone()),
            (
                "branch",
                t!(
                    "{branch} at {}, fetched {time}",
                    "{branch} à {}, récupérée le {time}",
                    text::commit(&self.tip)
                ),
            ),
            ("set-up", setup.clone().unwrap_or_default()),
            ("check", check.clone().unwrap_or_else(unchecked)),
            ("time limit", t!("{minutes} min for each command", "{minutes} min par commande")),
            ("forge", forge.collect::<Vec<_>>().join(", ")),
            ("key", key.clone().unwrap_or_default()),
            ("fetches from", fetch_from.join(", ")),
            ("issues", issues.iter().map(IssueRoute::to_string).collect::<Vec<_>>().join(", ")),
            ("open to", listed(open_to)),
            (
                "Teinte",
                if *public {
                    t!(
                        "strangers write in it, so it counts as outside text",
                        "des inconnus y écrivent : il compte comme texte extérieur"
                    )
                } else {
                    String::new()
                },
            ),
            (
                "to decide",
                if self.waiting == 0 { String::new() } else { text::count(self.waiting, "mission") },
            ),
        ]
    }
}
