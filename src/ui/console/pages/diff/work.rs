//! The work that a review shows: one diff, with what it is of. It never changes once it is read.

use jiff::Timestamp;

use crate::client::mission_transfer::Changes;
use crate::model::ids::MissionId;
use crate::model::mission::MissionFile;
use crate::model::patch::{File, Patch};
use crate::protocol::{Branch, CycleState, DiffScope, Flagged, MissionDetail};
use crate::ui::console::context::Context;

pub struct Work {
    pub mission: MissionId,
    pub scope: DiffScope,
    pub branch: Option<Branch>,
    pub patch: Patch,
    pub is_cut: bool,
    pub was_reviewed: bool,
    pub read_at: Timestamp,
    made: Vec<MissionFile>,
}

impl Work {
    pub fn new(mission: MissionId, scope: DiffScope, changes: Changes, read_at: Timestamp) -> Self {
        let Changes { branch, made, diff, is_cut, was_reviewed } = changes;
        Self { mission, scope, branch, patch: Patch::read(diff), is_cut, was_reviewed, read_at, made }
    }

    pub fn tip(&self) -> Option<&str> {
        self.branch.as_ref().map(|branch| &*branch.tip)
    }

    /// Whether a cycle has handed in something else since.
    pub fn is_out_of_date(&self, cx: &Context, latest: &MissionDetail) -> bool {
        match self.scope {
            DiffScope::SoFar => !is_flying(cx, self.mission),
            _ if latest.mission.cargo.has_clone() => {
                latest.branch.as_ref().map(|branch| &*branch.tip) != self.tip()
            }
            _ => latest.made != self.made,
        }
    }

    pub fn is_of_the_same_hand_in(&self, other: &Self) -> bool {
        self.tip() == other.tip() && self.made == other.made
    }

    /// Why a file is to be read with care, under its new name or its old one.
    pub fn flags<'a>(&'a self, file: &'a File) -> impl Iterator<Item = &'a Flagged> {
        let flagged = self.branch.iter().flat_map(|branch| &branch.notable.flagged);
        flagged.filter(|flagged| file.paths().any(|path| path == flagged.path))
    }
}

pub fn is_flying(cx: &Context, mission: MissionId) -> bool {
    cx.live.cycles.iter().any(|cycle| cycle.mission == mission && cycle.state == CycleState::Running)
}
