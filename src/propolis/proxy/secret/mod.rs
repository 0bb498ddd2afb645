//! Coffre secrets that a bee uses and never holds: the door opens TLS, and swaps a placeholder in request headers.
//! A value goes only to the host of its rule, once that host has proved its name.

mod authority;
mod grants;
mod headers;
mod relay;
mod request;
mod rule;
mod tls;

pub use grants::{Grant, Secrets};
pub(super) use relay::Relay;
pub use rule::SecretRule;
