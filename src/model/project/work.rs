//! What the ruche keeps about a mission of a project from one cycle to the next. A stored format.

use serde::{Deserialize, Serialize};

use crate::model::ids::MissionId;
use crate::model::teinte::Teinte;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// The commit that its branch follows: `started_from`, with all that is `borrowed`.
    pub base: String,
    /// The project's tip at its start, or the commit that was pinned.
    pub started_from: String,
    /// The newest commit of the project that its clone has been given.
    pub upstream: String,
    pub borrowed: Vec<Borrowed>,
    /// Those of its base, and whether a confidential bee has worked on it.
    pub marks: Marks,
    /// How many times a red check has gone back to the bee since the last approval.
    pub mends: u32,
    /// The cycle that comes next answers a red check, and its hand-in is checked again.
    pub is_mending: bool,
    /// The check that comes next repeats one that had a result, so it starts no cycle.
    pub is_rechecking: bool,
    pub feedback: Option<Feedback>,
    /// The project's branch is merged into the clone before the next cycle.
    pub must_catch_up: bool,
    /// The files that such a merge left for the bee to resolve.
    pub conflicts: Vec<String>,
    /// For a step, the newest commit of its goal's branch that its clone has been given. It catches up with that
    /// branch, and not with the project's. For a goal, the commit that its last step's merge made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal_tip: Option<String>,
    /// The cycle that comes next answers a merge into its goal's branch that was refused.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_sent_back: bool,
    /// For a goal, what its steps take with its branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<SharedBranch>,
    /// For a goal or a step, how many of its latest cycles were cut by the supervisor's end and given again.
    pub restarts: u32,
}

/// The marks of what is on a goal's branch. What its coordinator has only read is not among them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SharedBranch {
    /// The commit up to which they hold.
    pub tip: String,
    pub marks: Marks,
}

/// Another mission's work, which was not merged when this one started from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Borrowed {
    pub mission: MissionId,
    pub commit: String,
}

/// What the Guard goes by.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    pub teinte: Teinte,
    pub confidential: bool,
}

/// The end of a check's output, or why a merge was refused. The bee gets it as data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feedback {
    pub source: String,
    pub text: String,
    pub teinte: Teinte,
}

impl Marks {
    pub fn with(&self, other: &Self) -> Self {
        Self {
            teinte: self.teinte.with(&other.teinte),
            confidential: self.confidential || other.confidential,
        }
    }
}
