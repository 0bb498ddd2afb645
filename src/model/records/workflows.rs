//! Workflow releases, who is on which, and what a keeper says of its Gateway's skills.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::words::words;
use crate::base::language::{t, translate};
use crate::base::name::Name;
use crate::model::author::Author;

words!(ReleaseState {
    Selected,
    /// Where a rollback leads.
    Previous,
    InUse,
    /// `gc` would remove it.
    Unused,
});
words!(ReaderKind { Bee, Cell });
words!(Standing {
    /// A Cell whose Gateway has been seen with the selected release.
    #[serde(rename = "READY")]
    #[strum(serialize = "READY")]
    Ready,
    #[serde(rename = "NOT_READY")]
    #[strum(serialize = "NOT_READY")]
    NotReady,
    /// A bee in the middle of a mission.
    Pinned,
    /// A bee whose next mission takes the selected release.
    Free,
});
words!(
    /// What a Gateway has under the name of one of a release's skills.
    SkillState {
        Loaded,
        /// The employee's own skill of that name wins.
        Shadowed,
        /// One of OpenClaw's own wins.
        Outranked,
        /// It needs a program, a variable or a system that this Cell lacks.
        Ineligible,
        Absent,
    }
);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workflows {
    /// Newest first.
    pub releases: Vec<Release>,
    pub readers: Vec<Reader>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Release {
    pub id: i64,
    pub version: String,
    pub state: ReleaseState,
    pub selected: bool,
    pub sha256: String,
    pub skills: Vec<String>,
    pub bytes: u64,
    pub admitted: Timestamp,
    pub admitted_by: Author,
    /// Each is `mission ID` or `cell NAME`.
    pub used_by: Vec<String>,
}

/// A bee or a Cell, and the release that it is on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reader {
    pub name: Name,
    pub kind: ReaderKind,
    pub state: Standing,
    pub version: Option<String>,
    pub detail: String,
    /// The company's skills that a personal one replaces.
    pub shadowed: Vec<String>,
}

impl Reader {
    /// Its detail, after any shadowed skills.
    pub fn note(&self) -> String {
        match &self.shadowed[..] {
            [] => translate(&self.detail),
            names => t!(
                "a personal skill shadows {}; {}",
                "un skill personnel masque {} ; {}",
                names.join(", "),
                translate(&self.detail)
            ),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReleasePiece {
    pub path: String,
    /// 0 starts a file.
    #[serde(default)]
    pub offset: u64,
    #[serde(default)]
    pub executable: bool,
    /// Base64.
    pub data: String,
}

/// Releases are named by their labels here. It never names a skill that is only the employee's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReleaseStatus {
    /// The release that its link names.
    pub linked: Option<String>,
    /// The release that its Gateway says it has read.
    pub loaded: Option<String>,
    /// What the Gateway lists for each skill of the linked release.
    pub skills: BTreeMap<String, SkillState>,
    /// The Gateway's process, when `skills` was read.
    pub pid: Option<u32>,
    /// Why it has not moved to the selected release.
    pub hindrance: Option<String>,
    /// While `offered` stays selected, the answer is held back for this long, up to a minute.
    pub wait_seconds: u64,
    pub offered: Option<String>,
}

/// The selected release, as a Cell can read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub label: String,
    pub folder: PathBuf,
}
