//! The review of a mission's work: its report, its check and its diff as one sheet, beside the list of its files.
//! The diff is read once. Only the rows on screen are ever wrapped, compared word by word, or coloured.

mod code;
mod colours;
mod file_list;
mod files;
mod glyphs;
mod header;
mod page;
mod preamble;
mod rows;
mod search;
mod sheet;
mod words;
mod work;

pub use header::{check_of, flagged, loose_ends};
pub use page::{Diff, ID};
pub use work::is_flying;
