//! The commands that several panes share, and those of the shared pages and the dialogs, by subject.
//! A command that belongs to one tab is in that tab's file.

pub mod batch;
pub mod cycles;
pub mod decisions;
pub mod dialogs;
pub mod diffs;
pub mod fields;
pub mod general;
pub mod keys;
pub mod logs;
pub mod memory;
pub mod missions;
pub mod of_pages;
pub mod plans;
pub mod proposals;
pub mod questions;
pub mod results;
pub mod revisions;
mod rework;
pub mod terminal;
