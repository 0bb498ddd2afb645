//! A Workflow release: a folder of skills, fixed by its version and the hash of its content.
//! It says what a release may hold and makes checked copies of one. It never chooses a release, and runs nothing.

mod bundle;
#[cfg(test)]
pub mod fuzz;
mod manifest;
mod marker;
mod skill;
mod tree;

pub use bundle::{Bundle, DEEPEST, MOST_BYTES, MOST_FILES};
pub use manifest::{Manifest, label};
pub use skill::MARKER;
pub use tree::{Draft, read_file};
