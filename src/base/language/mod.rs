//! English and French. A screen's own sentence is written in both where it is used, so a missing one does not compile.
//! All else is worded, sent and stored in English, and a screen passes it through `term` or `translate` to show it.

mod breaks;
mod catalogue;
mod current;
mod pattern;
mod terms;
#[cfg(test)]
mod tests;
mod translation;

pub(crate) use current::t;
pub use current::{Language, Words, is_french, tr};
pub use terms::{counted, masculine_term, term};
pub use translation::{translate, translate_log_error};
