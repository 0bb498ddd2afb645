//! Coffre secrets that a bee uses and never holds: the door opens TLS, and swaps a placeholder in request headers.
//! A value goes only to the host of its rule, once that host has proved its name.

mod headers;
mod relay;
mod request;
mod tls;

pub(super) use relay::Relay;
