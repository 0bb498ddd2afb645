//! Requests about what goes through the doors.

use crate::model::ids::HostRequestId;
use crate::model::records::{Decision, HostRequest, Passage};
use crate::protocol::call::{Audit, Change, request};

request! {
    /// The latest connections, newest first.
    EgressList -> Vec<Passage>, needs Watch
}

request! { EgressRequests -> Vec<HostRequest>, needs Watch }

request! { EgressDecide { id: HostRequestId, decision: Decision } -> (), needs Operate }

impl Change for EgressDecide {
    fn audit(&self, host_and_bee: &str) -> Audit {
        Audit::new("host", format!("decided `{}` on {host_and_bee}", self.decision))
    }
}
