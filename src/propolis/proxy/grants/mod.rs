//! The secrets that one door holds, where each may go, and the authority under which the door opens TLS for them.
//! It reads no request: `secret` does.

mod authority;
mod rule;
mod secrets;

pub use rule::SecretRule;
pub(super) use secrets::Current;
pub use secrets::{Grant, Secrets};
