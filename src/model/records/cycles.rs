//! A cycle.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::spending::Spending;
use super::words::words;
use crate::base::name::Name;
use crate::base::text;
use crate::model::ids::{CycleId, MissionId};
use crate::model::teinte::Teinte;

words!(CycleState { Running, Done, Failed, Stopped, Interrupted, Deferred });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cycle {
    pub id: CycleId,
    pub state: CycleState,
    pub bee: Name,
    pub mission: MissionId,
    pub title: String,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    #[serde(flatten)]
    pub spending: Spending,
    pub reason: Option<String>,
    /// The mark of its report and of all else that it made, once it has ended.
    #[serde(flatten)]
    pub teinte: Teinte,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CycleDetail {
    #[serde(flatten)]
    pub cycle: Cycle,
    pub report: Option<String>,
}

impl Cycle {
    /// How long it ran, or has been running.
    pub fn elapsed(&self, now: Timestamp) -> String {
        text::duration(self.ended.unwrap_or(now).as_second() - self.started.as_second())
    }
}
