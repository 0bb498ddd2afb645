//! Requests about a goal's plan. Each is about its latest.

use crate::base::name::Name;
use crate::model::ids::MissionId;
use crate::model::records::{Plan, StepChange};
use crate::protocol::call::{Audit, Change, request};

request! {
    /// From then on, its coordinator can no longer replace it.
    PlanShow { goal: MissionId } -> Plan, needs Watch
}

request! {
    /// `digest` is the one that `PlanShow` gave. With `adopt`, a tinted plan may instruct confidential bees.
    PlanApprove { goal: MissionId, digest: String, #[serde(default)] adopt: bool } -> (), needs Operate
}

impl Change for PlanApprove {
    fn audit(&self, plan: &str) -> Audit {
        let verb = if self.adopt { "adopted and approved" } else { "approved" };
        Audit::new("approval", format!("{verb} {plan} (digest {})", self.digest))
    }
}

request! {
    /// Its coordinator gets a cycle, with the reason.
    PlanReject { goal: MissionId, reason: String, digest: Option<String> } -> (), needs Operate
}

impl Change for PlanReject {
    fn audit(&self, plan: &str) -> Audit {
        Audit::new("rejection", format!("rejected {plan} ({})", self.reason))
    }
}

request! {
    /// Makes a new revision, which keeps the plan's Teinte and needs approval.
    PlanEdit { goal: MissionId, step: Name, change: StepChange, digest: Option<String> } -> Plan, needs Operate
}

impl Change for PlanEdit {
    fn audit(&self, plan: &str) -> Audit {
        Audit::new("proposal", format!("edited the step {}, which makes {plan}", self.step))
    }
}
