//! Requests that look over many missions or logs at once.

use jiff::Timestamp;

use crate::model::ids::MissionId;
use crate::model::records::{LogPage, MissionMatches, Recap, Tail};
use crate::protocol::call::request;

request! { RecapShow { since: Timestamp } -> Recap, needs Watch }

request! {
    /// Looks through one stretch of the missions with ids under `before`, and says where the next begins.
    MissionSearch {
        words: String,
        before: Option<MissionId>,
        /// States are also matched by their French names.
        #[serde(default)]
        french: bool,
    } -> MissionMatches, needs Follow
}

request! {
    /// Once any of these logs has a new line or has ended, a page of each, as `Position::Tail` gives it.
    LogTails { tails: Vec<Tail> } -> Vec<LogPage>, needs Watch
}
