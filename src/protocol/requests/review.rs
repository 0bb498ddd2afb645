//! Requests that a review makes, beyond the stored diff of a branch. None changes anything.

use crate::model::ids::MissionId;
use crate::model::records::{DiffPiece, DiffScope, TrialMerge};
use crate::protocol::call::request;

request! {
    /// A piece of a diff that is made on request: that of a mission with no repository, or of any cycle in flight.
    /// Offset 0 makes it, and it lasts as long as the connection or the channel.
    MissionDiff { id: MissionId, scope: DiffScope, offset: u64 } -> DiffPiece, needs Follow, or Watch if |diff| diff.scope == DiffScope::SoFar
}

request! {
    /// Whether its branch, at `tip`, conflicts with the project's as that was last fetched.
    MissionTrialMerge { id: MissionId, tip: String } -> TrialMerge, needs Watch
}
