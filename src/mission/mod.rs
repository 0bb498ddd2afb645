//! What a mission says, and what an approval of it covers.
//! Pure: it never reads a file, and only `Verified::check` can vouch for a launch.

mod approval;
mod draft;

pub use approval::{Sealed, Terms, Verified};
pub use draft::{Draft, LARGEST, Limits};
