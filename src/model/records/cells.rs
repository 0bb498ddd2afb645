//! What the supervisor knows of Cells: states and counts, never chat text.

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::spending::{Allowance, Spending};
use super::words::words;
use crate::base::language::t;
use crate::base::name::Name;
use crate::base::text;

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

impl Check {
    /// Every error ends with its fix.
    pub fn of(name: String, outcome: anyhow::Result<String>) -> Self {
        let (state, evidence) = match outcome {
            Ok(evidence) => (Readiness::Ready, evidence),
            Err(error) => (Readiness::NotReady, format!("{error:#}")),
        };
        let fix = evidence.rsplit_once("; ").filter(|_| state != Readiness::Ready);
        Self { name, state, next_step: fix.map(|(_, fix)| fix.to_owned()), evidence }
    }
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
    /// It has been seen to hold a credential. Until its first look, neither this nor `needs_login` is set.
    #[serde(default)]
    pub has_login: bool,
    /// Its latest days, newest first.
    #[serde(default)]
    pub spending: Vec<DayOfSpending>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DayOfSpending {
    /// In the host's time zone.
    pub day: Date,
    #[serde(flatten)]
    pub spending: Spending,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellDay {
    pub cell: Name,
    pub day: Date,
    #[serde(flatten)]
    pub spending: Spending,
}

/// What a Cell may take of the host and of its model. What is absent has no limit. Also a stored format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CellTerms {
    pub memory_mib: Option<u32>,
    /// How many cores' worth of time.
    pub cpus: Option<f64>,
    /// For a Cell with no base URL.
    pub chatgpt_model: Option<String>,
    /// The size at which a conversation is compacted.
    pub context_tokens: Option<u64>,
    pub allowance: Allowance,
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
    #[serde(default)]
    pub terms: CellTerms,
    /// Absent while no keeper is connected.
    pub gateway: Option<GatewayReport>,
}

impl CellTerms {
    /// Nothing, if none is set.
    pub fn words(&self) -> Option<String> {
        let Allowance { daily_tokens, daily_dollars, price } = self.allowance;
        let parts = [
            self.memory_mib.map(|mib| t!("{mib} MiB of memory", "{mib} Mio de mémoire")),
            self.cpus.map(|cpus| t!("{cpus} CPU", "{cpus} CPU")),
            self.chatgpt_model.clone(),
            self.context_tokens
                .map(|tokens| t!("a context of {}", "un contexte de {}", text::count(tokens, "token"))),
            daily_tokens.map(|tokens| t!("{} a day", "{} par jour", text::count(tokens, "token"))),
            daily_dollars.map(|usd| t!("{} a day", "{} par jour", text::dollars(Some(usd)))),
            price.map(|price| t!("price {price}", "prix {price}")),
        ];
        parts.into_iter().flatten().reduce(|all, part| all + "; " + &part)
    }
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
