//! Bees end to end: the real binary, Bubblewrap and Claude Code. Only the model's provider is scripted.

#![allow(clippy::unwrap_used, clippy::panic)]

mod story;
#[path = "../support/mod.rs"]
mod support;
