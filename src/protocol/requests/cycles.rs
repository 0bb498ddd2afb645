//! Requests about cycles, and about logs of every kind.

use crate::model::ids::CycleId;
use crate::model::records::{Cycle, CycleDetail, LogId, LogPage, Position, Sought};
use crate::protocol::call::{Audit, Change, request};

request! {
    /// Newest first, with ids under `before`.
    CycleList { before: Option<CycleId> } -> Vec<Cycle>, needs Watch
}

request! { CycleShow { id: CycleId } -> CycleDetail, needs Watch }

request! { CycleStop { id: CycleId } -> (), needs Intervene }

impl Change for CycleStop {
    fn audit(&self, mission: &str) -> Audit {
        Audit::new("stop", format!("stopped cycle {} of {mission}", self.id))
    }
}

request! { LogRead { log: LogId, at: Position } -> LogPage, needs Watch }

request! {
    /// The offset of the nearest line from `from` on, or before it when `backwards`.
    LogFind { log: LogId, sought: Sought, from: u64, #[serde(default)] backwards: bool } -> Option<u64>, needs Watch
}

request! {
    /// Removes the logs of the cycles that ended over `days` ago. Answers with how many, then their bytes.
    LogPrune { days: u16 } -> (u64, u64), needs Operate
}

impl Change for LogPrune {
    fn audit(&self, logs: &str) -> Audit {
        Audit::new("logs", format!("removed {logs} of cycles that ended over {} days ago", self.days))
    }
}
