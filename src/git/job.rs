//! What the supervisor asks of Git in an enclos, and what it gets back.
//! Bundles and diffs never travel in these: they are files of the `transit` folder.

use serde::{Deserialize, Serialize};

use crate::model::records::LeftOut;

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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// Makes the clone, or puts it on the mission's branch with all its work committed.
    Prepare,
    HandIn,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub step: Step,
    pub base: String,
    pub branch: String,
    pub bee: String,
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
}

/// A branch whose diff and bundle wait in `transit`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Packed {
    pub name: String,
    pub tip: String,
    pub commits: u64,
    pub summary: String,
    pub diff_is_cut: bool,
}

impl Packed {
    pub fn diff_file(&self) -> String {
        format!("{}.diff", self.file_stem())
    }

    pub fn bundle_file(&self) -> String {
        format!("{}.bundle", self.file_stem())
    }

    fn file_stem(&self) -> String {
        self.name.replace('/', "-")
    }
}
