//! A bee's own tools. These calls go through its cycle's door, never the control socket.

use serde::{Deserialize, Serialize};

/// In a launch's folder: the door's address and the cycle's token, a line each.
pub const DOOR_FILE: &str = "door";
/// Goes up whenever a model is told anything else of these tools, since no session may be resumed with other tools.
pub const TOOLS_VERSION: u32 = 2;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "tool", rename_all = "snake_case", deny_unknown_fields)]
pub enum ToolCall {
    Carnet {
        text: String,
    },
    Search {
        words: String,
    },
    Ask {
        question: String,
    },
    Propose {
        bee: String,
        mission: String,
    },
    /// `plan` is JSON.
    Plan {
        plan: String,
    },
    Finish {
        report: Option<String>,
    },
    /// `input` is JSON.
    Swarmlet {
        name: String,
        input: String,
    },
    /// What the bee has not yet been told: new Phares, answers and vitals.
    News,
    /// From a CLI's hook, between a tool call and the next model call.
    Hook {
        subagent: bool,
        /// The conversation is a new subagent's, or has just been compacted.
        #[serde(default)]
        fresh: bool,
    },
}
