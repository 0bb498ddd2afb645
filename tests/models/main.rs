//! Any agent and any model: ACP agents, with the real OpenCode, and Chat Completions, with a real llama.cpp. Run it as root.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod acp;
mod chat;
mod equipment;
#[allow(dead_code, reason = "the walls' suite uses the rest")]
#[path = "../walls/host.rs"]
mod host;
#[path = "../brains/mcp_site.rs"]
mod mcp_site;
#[allow(dead_code, reason = "the walls' suite uses the rest")]
#[path = "../walls/names.rs"]
mod names;
mod opencode;
#[path = "../support/mod.rs"]
mod support;

const PHARE: &str = "Ne pousse jamais sur « main » : 日本語.";
