//! A command that waits for the employee's word, from OpenClaw's own shell or from the Codex runtime.
//! It never shortens what is to be approved.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::message::string;

/// OpenClaw has one set of methods and events for each of these.
pub(super) const FAMILIES: [&str; 2] = ["exec", "plugin"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    AllowOnce,
    AllowAlways,
    Deny,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Approval {
    pub id: String,
    pub conversation: String,
    /// The command, or what the runtime asks for.
    pub action: String,
    /// Where it would run, and any warning.
    pub context: Vec<String>,
    pub decisions: Vec<Decision>,
    pub expires: Option<Timestamp>,
}

impl Approval {
    pub(super) fn parse(pending: &Value) -> Option<Self> {
        let request = &pending["request"];
        let field = |name: &str| request[name].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let action = [field("command"), field("description"), field("detail")];
        let context = [field("title"), field("cwd").map(|cwd| format!("In {cwd}")), field("warningText")];
        Some(Self {
            id: pending["id"].as_str()?.to_owned(),
            conversation: string(&request["sessionKey"]),
            action: action.into_iter().flatten().collect::<Vec<_>>().join("\n"),
            context: context.into_iter().flatten().collect(),
            decisions: Vec::deserialize(&request["allowedDecisions"])
                .unwrap_or_else(|_| vec![Decision::AllowOnce, Decision::Deny]),
            expires: pending["expiresAtMs"].as_i64().and_then(|at| Timestamp::from_millisecond(at).ok()),
        })
    }

    pub(super) fn family(&self) -> &'static str {
        if self.id.starts_with("plugin:") { "plugin" } else { "exec" }
    }
}
