//! The lines of one conversation with a client: a whole connection, or one channel of it.
//! It checks sizes, and knows nothing of what a request means.

mod lines;
mod multiplex;

pub use lines::{Incoming, Outgoing, encode, refusal, split};
pub use multiplex::serve_channels;
