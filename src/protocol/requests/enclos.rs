//! The request that runs a program inside a bee's walls.

use serde::{Deserialize, Serialize};

use crate::base::name::Name;
use crate::protocol::call::{Audit, Change, request};

request! {
    /// Streams its output, while the client sends `RunInput` lines.
    EnclosRun { bee: Name, command: RunCommand } -> RunOutput, needs Operate
}

impl Change for EnclosRun {
    /// On-call reads the journal, and an argument may be a secret.
    fn audit(&self, program: &str) -> Audit {
        let enclos = if self.command.throwaway { "a throwaway enclos" } else { "the enclos" };
        Audit::new("enclos", format!("ran {program} in {enclos} of {}", self.bee))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunCommand {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// An empty HOME and workspace that are removed afterwards, and no egress.
    pub throwaway: bool,
}

/// What a client sends during `EnclosRun`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunInput {
    /// Base64.
    Stdin(String),
    Close,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunOutput {
    /// Base64.
    Stdout(String),
    /// Base64.
    Stderr(String),
    /// A verdict of the proxy.
    Notice(String),
    Exit(i32),
}
