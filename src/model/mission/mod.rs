//! What a mission says, and what an approval of it covers.
//! Pure: it never reads a file, and only `Verified::check` can vouch for a launch.

mod approval;
mod attachments;
mod draft;
mod front_matter;
mod guard;
mod limits;

pub use approval::{Sealed, Terms, Verified};
pub use attachments::{Attachments, MissionFile, ProjectTerms, Repo, branch, check_path, is_commit};
pub use draft::{Draft, LARGEST, Overrides, title_of};
pub use guard::{Cleared, check as guard};
pub use limits::{Limits, Tally, next_time};
