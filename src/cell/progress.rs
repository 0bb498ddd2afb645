//! How a long command reports its steps.
//! It never prints; the command line does.

/// Tells the person who waits what is happening. The text may hold others' words.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);
