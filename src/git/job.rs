//! What the supervisor asks of Git in an enclos, and what it gets back.
//! Bundles and diffs never travel in these: they are files of the `transit` folder.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::instructions::{Conventions, RepositoryInstructions};
use super::lent::Lent;
use crate::model::ids::MissionId;
use crate::model::records::{LeftOut, NotableChanges};

/// The hidden command that takes a `Job` as its argument and prints a `Report`.
pub const COMMAND: &str = "enclos-git";
/// The bee's clone.
pub const WORK: &str = "work";
/// Where its work is checked and packed.
pub const MIRROR: &str = "mirror";
/// Holds one job's passing files. The supervisor empties it before and after.
pub const TRANSIT: &str = "transit";
/// In `transit`, while there is no mirror. Any other `.bundle` beside it is a branch that was handed in earlier.
pub const BASE_BUNDLE: &str = "base";
/// There from before a project's set-up starts until what it made has been noted.
pub const SETTING_UP: &str = "setting-up";
/// There from before a catch-up changes the clone until its conflicts are recorded. No bee runs while it is there.
pub const CATCHING_UP: &str = "catching-up";
/// In `transit`.
pub const SO_FAR_DIFF: &str = "so-far.diff";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// Reads the repository's instructions for agents. It needs no clone.
    ReadInstructions {
        commit: String,
        conventions: Conventions,
    },
    /// Makes the clone, or puts it on the mission's branch with all its work committed.
    Prepare,
    /// Notes what the project's set-up has made, which is none of the bee's work.
    NoteSetUp,
    /// Merges the project's branch into a clone that was just prepared, and leaves any conflict to the bee.
    CatchUp,
    HandIn,
    /// Writes the diff that a hand-in would give now. It runs in a folder of its own, and only reads these two.
    SoFar {
        clones: PathBuf,
        /// The bee's clone, or a copy of what its pod holds.
        work: PathBuf,
    },
    /// Packs a commit that is lent as the mission's branch. It needs no clone.
    Pack {
        tip: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub step: Step,
    pub base: String,
    pub branch: String,
    pub bee: String,
    pub lent: Option<Lent>,
    pub project: Option<ProjectJob>,
    /// The commit of the branch that was last sent back.
    #[serde(default)]
    pub reviewed: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProjectJob {
    pub mission: MissionId,
    /// The branch that it merges into: the project's own or, for a step, its goal's.
    pub branch: String,
    /// The newest commit of that branch that is lent.
    pub upstream: String,
    /// The newest commit of the project's own branch that is lent. It differs from `upstream` only for a step.
    pub project_tip: String,
    pub check: Option<String>,
    pub setup: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// Absent while the bee has changed nothing.
    pub branch: Option<Packed>,
    /// Each with the bee's name for it.
    pub sides: Vec<(String, Packed)>,
    pub left_out: Vec<LeftOut>,
    /// Why the bee's commits were refused as unsafe. Its files are in `branch` all the same.
    pub refusal: Option<String>,
    /// The files that catching up left in conflict.
    pub conflicts: Vec<String>,
    #[serde(default)]
    pub instructions: RepositoryInstructions,
    #[serde(default)]
    pub so_far: Option<WrittenDiff>,
}

/// A diff that waits in `transit`.
#[derive(Debug, Serialize, Deserialize)]
pub struct WrittenDiff {
    pub summary: String,
    pub is_cut: bool,
}

/// A branch whose diff and bundle wait in `transit`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Packed {
    pub name: String,
    pub tip: String,
    pub commits: u64,
    pub summary: String,
    pub diff_is_cut: bool,
    /// From the job's `reviewed` commit, if the branch follows it.
    #[serde(default)]
    pub since_review: Option<WrittenDiff>,
    /// The content of each of its LFS files waits in `transit` too, under its SHA-256.
    pub notable: NotableChanges,
}

impl ProjectJob {
    /// None of the commits that these reach is the bee's work.
    pub fn given(&self) -> [&String; 2] {
        [&self.upstream, &self.project_tip]
    }
}

impl Packed {
    pub fn diff_file(&self) -> String {
        format!("{}.diff", self.file_stem())
    }

    pub fn since_review_file(&self) -> String {
        format!("{}.since-review", self.file_stem())
    }

    pub fn bundle_file(&self) -> String {
        format!("{}.bundle", self.file_stem())
    }

    fn file_stem(&self) -> String {
        self.name.replace('/', "-")
    }
}
