//! Hand-in: brings what a bee made into its mission's branch and export, and names what it leaves out.
//! It follows every ending, runs none of the bee's code, and can be run again after a crash.

mod files;
pub mod files_diff;
mod selection;
mod steps;
mod survey;

pub use steps::HandIn;
