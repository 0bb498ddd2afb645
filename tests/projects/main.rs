//! Projects end to end: the real binary, Bubblewrap, Git, sshd and Gitea. The bees are shell scripts.

#![allow(clippy::unwrap_used, clippy::panic)]

mod checks;
mod cleaning;
mod console;
mod crashes;
mod guard;
mod merges;
mod reworks;
mod rig;
mod starts;
#[path = "../support/mod.rs"]
mod support;
