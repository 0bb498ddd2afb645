//! Propolis, the confinement layer: sandboxes, and the proxy that is their only way out.
//! It knows nothing of missions or brains, and never runs a program unconfined.

pub mod connect;
pub mod door_access;
pub mod enclos;
pub mod proxy;
pub mod tool_proxies;
