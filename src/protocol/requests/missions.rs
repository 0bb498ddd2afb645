//! Requests about missions.

use crate::model::ids::{CheckId, CycleId, MissionId};
use crate::model::records::{Mission, MissionDetail, NewMission};
use crate::protocol::call::{Audit, Change, request};

request! {
    /// Adds a piece, in Base64, to a file of this connection's next mission. No `path` means its repository's bundle.
    MissionAttach {
        path: Option<String>,
        /// 0 starts a file.
        #[serde(default)]
        offset: u64,
        data: String,
        /// With no `path`: the archive of the repository's submodules and LFS content, in the place of its bundle.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        supplies: bool,
    } -> (), needs Propose, or Operate if |piece| piece.path.is_none()
}

request! { MissionNew(NewMission) -> Mission, needs Propose, or Operate if |new| new.0.repo.is_some() || new.0.base.is_some() }

impl Change for MissionNew {
    fn audit(&self, mission: &str) -> Audit {
        Audit::new("proposal", format!("proposed {mission}"))
    }
}

request! {
    /// Makes a new revision, which needs approval. No text keeps the old one.
    MissionRevise {
        id: MissionId,
        text: Option<String>,
        cycles: Option<u32>,
        schedule: Option<String>,
    } -> Mission, needs Operate
}

impl Change for MissionRevise {
    fn audit(&self, mission: &str) -> Audit {
        Audit::new("proposal", format!("proposed {mission}"))
    }
}

request! {
    /// Newest first, with ids under `before`.
    MissionList { before: Option<MissionId> } -> Vec<Mission>, needs Follow
}

request! { MissionShow { id: MissionId } -> MissionDetail, needs Follow }

request! {
    /// A page of the mission's cycles, oldest first, with ids above `after`.
    MissionCycles { id: MissionId, after: Option<CycleId> } -> Vec<CycleId>, needs Follow
}

request! {
    /// A piece, in Base64, of a file that the mission carries or has made.
    MissionRead { id: MissionId, sha256: String, offset: u64 } -> String, needs Follow
}

request! {
    /// `digest` is the one that `MissionShow` gave with the text.
    MissionApprove { id: MissionId, digest: String } -> (), needs Operate
}

impl Change for MissionApprove {
    fn audit(&self, mission: &str) -> Audit {
        Audit::new("approval", format!("approved {mission} (digest {})", self.digest))
    }
}

request! {
    /// Makes a tinted mission fit to instruct a confidential bee. It still needs approval.
    MissionAdopt { id: MissionId, digest: String } -> (), needs Operate
}

impl Change for MissionAdopt {
    fn audit(&self, mission: &str) -> Audit {
        Audit::new("adoption", format!("adopted {mission} (digest {})", self.digest))
    }
}

request! { MissionReject { id: MissionId, reason: String, digest: Option<String> } -> (), needs Operate }

impl Change for MissionReject {
    fn audit(&self, mission: &str) -> Audit {
        Audit::new("rejection", format!("rejected {mission} ({})", self.reason))
    }
}

request! { MissionStop { id: MissionId } -> (), needs Operate }

impl Change for MissionStop {
    fn audit(&self, mission: &str) -> Audit {
        Audit::new("stop", format!("stopped {mission}"))
    }
}

request! {
    /// Answers once the mission has ended and has no `stage` left, or has a cycle with an id above `after_cycle`.
    MissionWait {
        id: MissionId,
        after_cycle: Option<CycleId>,
        /// Answer also once it has a check with an id above this.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        after_check: Option<CheckId>,
        /// For a schedule on a project, answer also once it has a round with an id above this.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        after_round: Option<MissionId>,
    } -> Mission, needs Follow
}

impl MissionWait {
    pub fn until_settled(id: MissionId) -> Self {
        Self { id, after_cycle: None, after_check: None, after_round: None }
    }
}
