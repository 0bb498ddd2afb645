//! Questions about all of a ruche's seals at once: which hold, and which rest on one key.
//! It needs no Coffre, except to countersign.

mod named;
mod verify;
mod vouches;

pub use verify::{SealReport, verify_all, verify_file};
pub use vouches::{blocked, signed_by, vouch};
