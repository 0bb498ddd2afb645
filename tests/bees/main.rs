//! Bees end to end: the real binary, Bubblewrap and Claude Code. Only the model's provider is scripted.

#![allow(clippy::unwrap_used, clippy::panic)]

mod bac;
mod door;
mod missions;
mod roles;
mod seals;
mod story;
mod supervisor;
#[path = "../support/mod.rs"]
mod support;
