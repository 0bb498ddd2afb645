//! The lines of a diff that are not a file's content: Git's, and those that we add.

/// Starts each file's part. No line of a file's content can, since each has a sign before it.
pub const FILE_HEADING: &str = "diff --git ";
/// A line of our own in a file's heading: its earlier content is not known, so all of it is shown as added.
pub const WHOLE_FILE: &str = "whole file mode ";
/// Git's line in the place of a binary file's changes.
pub const BINARY: &str = "Binary files ";
/// Follows that line, with the bytes before and after, as in `\ Sizes: 0 1200`.
pub const SIZES: &str = "\\ Sizes: ";
/// Ends a file's part that was cut, as in `\ Not shown: 12 lines, 900 bytes`.
pub const NOT_SHOWN: &str = "\\ Not shown: ";
