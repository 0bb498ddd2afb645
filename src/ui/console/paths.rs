//! A path as it is typed in a field.
//! It never looks at the disk.

use std::path::PathBuf;

/// No shell stands between a field and the file, so `~` is read here.
pub fn typed(typed: &str) -> PathBuf {
    typed.strip_prefix("~/").zip(std::env::home_dir()).map_or(typed.into(), |(rest, home)| home.join(rest))
}

/// For the supervisor, which has another working folder.
pub fn full(path: &str) -> PathBuf {
    std::path::absolute(typed(path)).unwrap_or_default()
}
