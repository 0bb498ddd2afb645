//! Requests about Workflow releases.

use crate::model::records::{Release, ReleasePiece, Workflows};
use crate::protocol::call::{Audit, Change, request};

request! {
    /// Adds a piece to a file of this connection's next release.
    WorkflowAttach(ReleasePiece) -> (), needs Operate
}

request! { WorkflowAdmit { version: String } -> Release, needs Operate }

impl Change for WorkflowAdmit {
    fn audit(&self, sha256: &str) -> Audit {
        Audit::new("workflow", format!("admitted {} (sha256 {sha256})", self.version))
    }
}

request! { WorkflowSelect { version: String } -> Release, needs Operate }

impl Change for WorkflowSelect {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("workflow", format!("selected {}", self.version))
    }
}

request! {
    /// Selects the release that was selected before. With `to`, only if it is that version.
    WorkflowRollback { to: Option<String> } -> Release, needs Operate
}

impl Change for WorkflowRollback {
    fn audit(&self, version: &str) -> Audit {
        Audit::new("workflow", format!("went back to the release before, {version}"))
    }
}

request! {
    /// Removes the unused releases, and answers with them. With `only`, no version but those.
    WorkflowGc { only: Option<Vec<String>> } -> Vec<Release>, needs Operate
}

impl Change for WorkflowGc {
    fn audit(&self, version: &str) -> Audit {
        Audit::new("workflow", format!("removed {version}"))
    }
}

request! { WorkflowList -> Workflows, needs Watch }
