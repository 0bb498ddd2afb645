//! The walls and the proxy, with the real Bubblewrap and Podman. Run it as root, with `scripts/test --test walls`.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

/// Runs each function, which takes a `Wall`, as one test in the bac and one in the conteneur.
macro_rules! in_both_walls {
    ($($test:ident),* $(,)?) => {
        mod bac {
            $(#[test] fn $test() { super::$test(crate::host::Wall::Bac) })*
        }
        mod conteneur {
            $(#[test] fn $test() { super::$test(crate::host::Wall::Conteneur) })*
        }
    };
}

mod a_long_pause;
mod clients;
mod conformance;
mod doctor;
mod door;
mod egress;
mod hand_in;
mod host;
mod lending;
mod limits;
mod model_calls;
mod names;
mod other_programs;
mod podman;
mod private_hosts;
mod secrets;
mod shell;
mod streams;
#[path = "../support/mod.rs"]
mod support;
mod system;
mod transparent;
mod upstream_proxy;
