//! Workflow releases end to end, with the real supervisor, Bubblewrap and Claude Code.
//! `tests/cells/workflows.rs` has the Gateway's side.

#![allow(clippy::unwrap_used, clippy::panic)]

mod admission;
mod bees;
mod console;
mod crashes;
mod selection;
mod skills;
#[path = "../support/mod.rs"]
mod support;
