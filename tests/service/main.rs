//! A whole host under the real systemd, sshd and nftables, each in a throwaway machine.
//! A Gateway is a small server here, since `cells` runs the real one through all that does not need a service manager.

#![allow(clippy::unwrap_used, clippy::panic)]

mod backups;
mod life;
mod rig;
#[path = "../support/mod.rs"]
mod support;
mod trial;
