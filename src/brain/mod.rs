//! Brains: how each is started, and how its output is read.
//! It starts no process itself, and believes nothing that a brain prints beyond that brain's own log and report.

mod cli_home;
#[cfg(test)]
mod conformance;
mod context;
mod conventions;
mod events;
mod files;
#[cfg(test)]
pub mod fuzz;
pub mod help;
mod interface;
mod kind;
mod launch;
mod list;
mod login;
mod mcp;
mod model_access;
mod presets;
mod program;
mod reader;

pub use context::{FILES, INSTRUCTIONS, Invocation, LONGEST_REPORT, LaunchContext, Task};
pub use conventions::conventions;
pub use files::{BrainFiles, check_mcp_programs};
pub use kind::{BrainKind, key_name, of};
pub use launch::{input, invocation};
pub use login::Login;
pub use mcp::{check_mcp, mcp_rules};
pub use model_access::{
    check_key, check_settings, check_token_login, is_login_token, login_rules, model_access, mounted_login,
    provider, token_login,
};
pub use presets::{preset, presets};
pub use program::locate;
pub use reader::{Conclusion, Reader, StreamEvent};
