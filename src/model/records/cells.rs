//! What the supervisor knows of Cells: states and counts, never chat text.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::words::words;
use crate::base::name::Name;

words!(Order { Start, Stop, Restart });
words!(GatewayState {
    Starting,
    Up,
    Stopping,
    Stopped,
    /// It exited, and the keeper is waiting before the next start.
    BackOff,
    /// The keeper gave up; `detail` says why.
    Down,
});

/// Ordered so that `max` is the verdict of several checks together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Readiness {
    Ready,
    NotReady,
    Failed,
}

/// What one probe observed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub state: Readiness,
    pub evidence: String,
    /// Absent when there is nothing to do.
    pub next_step: Option<String>,
}

/// A keeper's word about its Gateway. It never makes anything `READY`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GatewayReport {
    pub state: GatewayState,
    /// Why it is in that state, and the fix.
    pub detail: Option<String>,
    pub needs_login: bool,
    pub version: Option<String>,
    pub pid: Option<u32>,
    pub up_since: Option<Timestamp>,
    pub memory_bytes: u64,
    pub restarts: u32,
    pub turns: u64,
    pub failed_turns: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub name: Name,
    /// The worst of `checks`; `NOT_READY` when there are none.
    pub state: Readiness,
    pub full_name: String,
    pub email: String,
    pub uid: u32,
    pub port: u16,
    pub gui: bool,
    pub enabled: bool,
    pub checks: Vec<Check>,
    /// Absent while no keeper is connected.
    pub gateway: Option<GatewayReport>,
}

impl Cell {
    /// Its Gateway, in a word or two.
    pub fn standing(&self) -> &'static str {
        match &self.gateway {
            _ if !self.enabled => "disabled",
            None => "no keeper",
            Some(GatewayReport { state: GatewayState::Up, needs_login: true, .. }) => "needs login",
            Some(GatewayReport { state: GatewayState::BackOff, .. }) => "backing off",
            Some(report) => report.state.into(),
        }
    }
}
