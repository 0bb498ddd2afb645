//! The two full-screen programs, a bee's shell, and the kit that they share.
//! It never opens the ruche: all that it shows comes through the protocol, or from a Gateway.

pub mod chat;
pub mod console;
pub mod kit;
pub mod shell;
