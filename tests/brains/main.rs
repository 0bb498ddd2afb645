//! The real Claude Code, Codex and Gemini CLI as brains. Only their providers are scripted. Run it as root.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

/// Runs each function, which takes a `Cli`, as one test for each CLI that is named.
macro_rules! with_each {
    ($($module:ident: $cli:ident),+; $tests:tt) => { $(with_each!(@one $module, $cli, $tests);)+ };
    (@one $module:ident, $cli:ident, [$($test:ident),* $(,)?]) => {
        mod $module {
            $(#[test] fn $test() { super::$test(crate::rig::Cli::$cli) })*
        }
    };
}

mod cycles;
#[allow(dead_code, reason = "the walls' suite uses the rest")]
#[path = "../walls/host.rs"]
mod host;
mod keys;
mod login;
mod mcp;
mod mcp_site;
#[allow(dead_code, reason = "the walls' suite uses the rest")]
#[path = "../walls/names.rs"]
mod names;
mod prefix;
mod provider_errors;
mod repository;
mod rig;
#[path = "../support/mod.rs"]
mod support;
mod teams;
mod tools;
mod vitals;
