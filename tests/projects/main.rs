//! Projects end to end: the real binary, Bubblewrap, Git, sshd and Gitea. The bees are shell scripts.

#![allow(clippy::unwrap_used, clippy::panic)]

mod checks;
mod rig;
#[path = "../support/mod.rs"]
mod support;
