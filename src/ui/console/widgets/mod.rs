//! What tabs and pages are drawn with.
//! A widget gets what it shows as an argument, and never asks which pane is open.

pub mod layout;
pub mod list;
pub mod log;
pub mod parts;
pub mod sparkline;
pub mod table;
pub mod tree;
pub mod work;
