//! Requests that decide on finished work. Where one takes a `tip`, it holds only for that commit of the branch.

use crate::model::ids::MissionId;
use crate::model::records::Mission;
use crate::protocol::call::{Audit, Change, request};

request! {
    /// Adds the operatrice's words to a mission that has ended, and approves it again.
    MissionRework {
        id: MissionId,
        text: String,
        /// New totals for its budget.
        tokens: Option<u64>,
        dollars: Option<f64>,
        /// Merge the project's branch into its clone first. After a merge, or one that was refused, that is done anyway.
        #[serde(default)]
        update: bool,
        /// The commit that she read, if the branch has moved since. The next diff `since_review` starts there.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reviewed: Option<String>,
    } -> Mission, needs Operate
}

impl Change for MissionRework {
    fn audit(&self, mission: &str) -> Audit {
        Audit::new("rework", format!("sent back {mission} ({})", self.text))
    }
}

request! {
    /// Runs its project's check on its branch again. `MissionWait` tells when that has ended.
    MissionCheck { id: MissionId } -> (), needs Operate
}

impl Change for MissionCheck {
    fn audit(&self, mission: &str) -> Audit {
        Audit::new("check", format!("asked for another check of {mission}"))
    }
}

request! {
    /// Puts it in the merge queue. After `MissionWait`, it is `merged` or has an `obstacle`.
    MissionMerge { id: MissionId, tip: Option<String> } -> (), needs Operate
}

impl Change for MissionMerge {
    fn audit(&self, mission: &str) -> Audit {
        Audit::new("merge", format!("asked to merge {mission}"))
    }
}

request! {
    /// Pushes its branch, and opens or updates its pull request. After `MissionWait`, it has that or an `obstacle`.
    MissionPr {
        id: MissionId,
        tip: Option<String>,
        /// Each CI file that the branch changes.
        #[serde(default)]
        allow_ci: Vec<String>,
    } -> (), needs Operate
}

impl Change for MissionPr {
    fn audit(&self, mission: &str) -> Audit {
        let allowed: String = self.allow_ci.iter().map(|path| format!(", allowing {path}")).collect();
        Audit::new("pull_request", format!("asked for a pull request of {mission}{allowed}"))
    }
}

request! { MissionDiscard { id: MissionId, tip: Option<String> } -> (), needs Operate }

impl Change for MissionDiscard {
    fn audit(&self, mission: &str) -> Audit {
        Audit::new("discard", format!("discarded {mission}"))
    }
}

request! {
    /// Says that the client has its branch at `tip` or, if it has no branch, its files.
    MissionTaken { id: MissionId, tip: Option<String> } -> (), needs Operate
}

impl Change for MissionTaken {
    fn audit(&self, mission: &str) -> Audit {
        Audit::new("take", format!("took {mission}"))
    }
}

request! {
    /// A piece, in Base64, of a Git pack of the history that its branch follows, less what the commits in `have` reach.
    /// Offset 0 makes the pack, which lasts as long as the connection or the channel.
    MissionHistory { id: MissionId, have: Vec<String>, offset: u64 } -> String, needs Operate
}
