//! English and French. Each sentence is written in both where it is used, so a missing one does not compile.
//! Only a screen's own thread ever speaks French: what the supervisor stores and what commands print stays English.

mod current;
mod terms;

pub(crate) use current::t;
pub use current::{Language, Words, is_french, tr};
pub use terms::term;
