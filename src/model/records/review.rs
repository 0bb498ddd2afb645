//! What a review shows beyond a branch's own diff.

use serde::{Deserialize, Serialize};

use super::words::words;

words!(
    /// Which of a mission's changes a diff holds.
    DiffScope { Whole, SinceReview, SoFar }
);

/// What a branch has gained since its last rework was asked for. Also a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SinceReview {
    /// The commit that was sent back.
    pub reviewed: String,
    pub summary: String,
    /// Its SHA-256, by which it is read.
    pub diff: String,
    pub diff_is_cut: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiffPiece {
    /// In Base64.
    pub data: String,
    pub diff_is_cut: bool,
    /// The mission has been sent back, so there is a diff `since_review` too.
    pub was_reviewed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrialMerge {
    /// The commit of the project's branch that it was tried on.
    pub onto: String,
    /// The files that conflict, in words. Absent if it merges cleanly.
    pub conflicts: Option<String>,
}
