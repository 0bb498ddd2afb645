//! What the keeper is told to do, and how a Gateway's run ends.
//! It never acts on either.

use crate::protocol::Order;

#[derive(Clone, Copy)]
pub enum Command {
    Order(Order),
    /// The keeper itself must end.
    Quit,
}

/// Why a Gateway is no longer running.
pub enum End {
    Asked(Command),
    /// Another start may do better.
    Fault(String),
    /// Another start would end the same way.
    Misconfigured(String),
}
