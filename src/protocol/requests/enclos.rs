//! The requests that run a program, or a shell, inside a bee's walls.

use serde::{Deserialize, Serialize};

use crate::base::name::Name;
use crate::model::ids::MissionId;
use crate::model::records::TerminalSize;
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

request! {
    /// Streams what its terminal shows, while the client sends `TerminalInput` lines.
    BeeShell {
        name: Name,
        /// The one whose clone it opens on. Without it, that of the bee's latest cycle, if that is still there.
        #[serde(default)]
        mission: Option<MissionId>,
        size: TerminalSize,
    } -> ShellOutput, needs Operate
}

impl Change for BeeShell {
    /// On-call reads the journal, so it holds nothing that was typed.
    fn audit(&self, what_happened: &str) -> Audit {
        Audit::new("enclos", format!("a shell in the enclos of {} {what_happened}", self.name))
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ShellOutput {
    /// Comes first. With no mission, it is on the bee's workspace.
    Opened {
        mission: Option<MissionId>,
        in_flight: bool,
    },
    /// Base64, and not filtered.
    Screen(String),
    Exit(i32),
}
