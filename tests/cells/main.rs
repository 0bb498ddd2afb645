//! Cells from end to end, against the real useradd, sshd, nftables and OpenClaw.
//! Only the model's provider is scripted. A Gateway is slow to start, so a few long tests share theirs.

#![allow(clippy::unwrap_used, clippy::panic)]

mod cell;
mod host;
mod link;
mod openai;
mod provider;
mod sshd;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;

mod acceptance;
mod accounts;
mod chat;
mod chatgpt;
mod console;
mod delegation;
mod keeper;
mod logins;
mod missions;
mod pane;
mod remote;
mod setup;
mod terms;
mod workflows;
