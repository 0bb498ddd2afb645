//! The employee's side of a Cell: the keeper, the login and the chat pane, against the real OpenClaw.
//! Only the model's provider is scripted. A Gateway is slow to start, so a few long tests share theirs.

#![allow(clippy::unwrap_used, clippy::panic)]

mod chat;
mod chatgpt;
mod host;
mod keeper;
mod missions;
mod openai;
mod provider;
#[path = "../support/mod.rs"]
mod support;
