//! Bees in pods, on a real Kubernetes. `scripts/test --test pods` starts one, with `rig`.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod conformance;
mod crashes;
mod cycles;
mod never_started;
mod own_cluster;
mod projects;
mod ruche;
#[allow(dead_code, reason = "the tests of secrets use the rest")]
#[path = "../walls/secrets/site.rs"]
mod site;
#[path = "../support/mod.rs"]
mod support;
