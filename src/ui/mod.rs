//! The two full-screen programs, and the kit that they share.
//! It never opens the ruche: all that it shows comes through the protocol, or from a Gateway.

pub mod chat;
pub mod console;
pub mod kit;
