//! Why a brain is being ended from outside, and what that means for its bee and its mission.

use jiff::Timestamp;

use crate::model::vitals::{Scope, Trouble, Vital};
use crate::propolis::enclos::FaultKind;
use crate::protocol::CycleState;

#[derive(Clone, Debug)]
pub struct StopReason {
    pub state: CycleState,
    pub reason: String,
    /// What the bee must rest from.
    pub trouble: Option<Trouble>,
    /// The mission's round ends, whatever cycles it has left.
    pub last: bool,
    /// Its model calls are refused first, so that the brain can end by itself and report its cost.
    pub gentle: bool,
    /// The bee had no part in it, so its vitals stay as they are.
    pub blameless: bool,
}

impl StopReason {
    pub fn new(state: CycleState, reason: String) -> Self {
        Self { state, reason, trouble: None, last: false, gentle: false, blameless: false }
    }

    pub fn vital(trouble: Trouble, reason: String) -> Self {
        Self { trouble: Some(trouble), ..Self::new(CycleState::Failed, reason) }
    }

    /// For an outage or a rate limit. The cycle does not count, and its mission waits.
    pub fn provider_unavailable(status: u16, until: Option<Timestamp>) -> Self {
        let reason = match status {
            429 => "the provider's rate limit is reached (429)".to_owned(),
            _ => format!("the provider is down or cannot be reached ({status})"),
        };
        Self { state: CycleState::Deferred, ..Self::vital(Trouble::Provider(until), reason) }
    }

    /// The bee sleeps, and all its missions wait, this one too.
    pub fn no_credit() -> Self {
        let reason = "the provider says that its account has no credit left, or is at its spending limit";
        Self { state: CycleState::Deferred, ..Self::vital(Trouble::Host, reason.to_owned()) }
    }

    /// For a fault of the host before the brain started. The cycle does not count, and its mission waits.
    pub fn cannot_fly(fault: &anyhow::Error) -> Self {
        Self { state: CycleState::Deferred, ..Self::broken_wall(fault) }
    }

    /// The cycle fails. The bee sleeps, since its other missions would fail alike.
    pub fn broken_wall(fault: &anyhow::Error) -> Self {
        Self::vital(Trouble::Host, format!("it cannot fly: {fault:#}"))
    }

    /// Nothing, for an error that is no fault of a pod or of its cluster.
    pub fn of_pod(fault: &anyhow::Error) -> Option<Self> {
        let reason = format!("{fault:#}");
        Some(match FaultKind::of(fault)? {
            FaultKind::Busy => {
                Self { state: CycleState::Deferred, ..Self::vital(Trouble::Provider(None), reason) }
            }
            FaultKind::Broken => Self::cannot_fly(fault),
            FaultKind::Cut => Self::new(CycleState::Failed, format!("{reason}; its work so far is kept")),
            FaultKind::Lost => Self::new(CycleState::Failed, reason),
        })
    }

    /// A mission's own budget ends that mission. A daily one puts the bee to sleep.
    pub fn no_nectar(scope: Scope, reason: String) -> Self {
        match scope {
            Scope::Mission => {
                Self { last: true, ..Self::new(CycleState::Failed, format!("{}: {reason}", Vital::Nectar)) }
            }
            Scope::Bee | Scope::Ruche => Self::vital(Trouble::Lasting(Vital::Nectar), reason),
        }
        .gently()
    }

    pub fn gently(self) -> Self {
        Self { gentle: true, ..self }
    }

    /// The reason, with the vital that it comes from.
    pub fn words(&self) -> String {
        self.trouble
            .as_ref()
            .map_or(self.reason.clone(), |trouble| format!("{}: {}", trouble.vital(), self.reason))
    }
}
