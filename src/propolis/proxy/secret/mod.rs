//! Coffre secrets that a bee uses and never holds: the door opens TLS, and swaps a placeholder in request headers.

mod rule;

pub use rule::SecretRule;
