//! The list of brains, in the order in which help texts and forms offer them.
//! It is the only file outside a brain's folder that names that brain, so it also declares those folders.

#[path = "acp/mod.rs"]
mod acp;
#[path = "claude/mod.rs"]
mod claude;
#[path = "codex/mod.rs"]
mod codex;
#[path = "command/mod.rs"]
mod command;
#[path = "gemini/mod.rs"]
mod gemini;

use super::interface::Brain;

pub(super) const COMMAND: &dyn Brain = &command::Command;
pub(super) const BRAINS: &[&dyn Brain] =
    &[&claude::Claude, &codex::Codex, &gemini::Gemini, &acp::Acp, COMMAND];
