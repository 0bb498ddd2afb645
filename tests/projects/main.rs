//! Projects end to end: the real binary, Bubblewrap, Git, sshd and Gitea. The bees are shell scripts.

#![allow(clippy::unwrap_used, clippy::panic)]

mod addresses;
mod catching_up;
mod checks;
mod cleaning;
mod console;
mod crashes;
mod guard;
mod history;
mod hosted;
mod instructions;
mod issues;
mod lfs;
mod merges;
mod outages;
mod pull_requests;
mod reviews;
mod reworks;
mod rig;
mod starts;
mod submodules;
#[path = "../support/mod.rs"]
mod support;
mod teams;
mod upstream_proxy;
