//! Requests about the supervisor itself, and who may use it.

use crate::model::records::{Grant, Role, Status, Trial, Update};
use crate::protocol::call::{Audit, Change, request};

request! { StatusShow -> Status, needs Watch }

/// Answers with every section, then with those that change, until the client leaves. It ignores other fields.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Watch {
    /// Asks for the missions that change, in the place of their whole section.
    #[serde(default)]
    pub mission_changes: bool,
}

request! { @call Watch, Update, needs Watch }

request! {
    /// The connection closes once the supervisor has stopped.
    Stop -> (), needs Operate
}

impl Change for Stop {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("stop", "stopped the supervisor")
    }
}

request! {
    /// Starts no new work for as long as this conversation stays open, and answers once none is left in flight.
    Drain -> (), needs Operate
}

impl Change for Drain {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("drain", "held new work back, to let what was in flight end")
    }
}

request! {
    /// In Prometheus's text format.
    MetricsShow -> String, needs Watch
}

request! {
    /// Runs the usual tools and each brain inside the walls, as the supervisor finds them.
    ProgramsTry -> Vec<Trial>, needs Operate
}

request! {
    /// Reads `opencomb.toml` and the host's Cell records again.
    Reload -> (), needs Operate
}

impl Change for Reload {
    fn audit(&self, changes: &str) -> Audit {
        Audit::new("settings", format!("reloaded the settings: {changes}"))
    }
}

request! { RoleGrant { user: String, role: Role } -> (), needs Operate }

impl Change for RoleGrant {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("role", format!("made {} {}", self.user, self.role))
    }
}

request! { RoleRevoke { user: String } -> (), needs Operate }

impl Change for RoleRevoke {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("role", format!("took away the role of {}", self.user))
    }
}

request! { RoleList -> Vec<Grant>, needs Watch }
