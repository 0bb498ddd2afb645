//! Diffs in Git's form: how a long one is cut, which files count as text or as generated, and how one is read.
//! It goes by a file's name and content only, and never by what a bee's `.gitattributes` says.

mod content;
mod cut;
mod headings;
mod quoting;
mod reading;

pub use content::{SAMPLE, has_source_ending, reads_as_text};
pub use cut::{LARGEST, copy};
pub use headings::{BINARY, FILE_HEADING, NOT_SHOWN, SIZES, WHOLE_FILE};
pub use quoting::quoted;
pub use reading::{Change, File, Generated, Kind, Patch};
