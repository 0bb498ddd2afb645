//! Signing keys, the files that they seal, and the journal that they sign.
//! It says whether a seal holds, and never what a document means.

mod documents;
mod journal;
mod signers;

pub use documents::{Documents, Revoked, seal_path};
pub use journal::Journal;
pub use signers::{Signers, Trust};
