//! The folders under `/run` and `/var` where servers and browsers expect to write, on Linux.
//! They live in memory for one launch, and hold nothing of the host's.

use std::path::{Path, PathBuf};

use super::contrat::ContratDeLancement;

pub const RUN: &str = "/run";
pub const VAR: &str = "/var";
/// The rest of an image's `/var` is its own.
pub const IMAGE_VAR: &str = "/var/tmp";

/// Outer folders first.
pub const FOLDERS: [&str; 14] = [
    "/run/lock",
    "/run/mysqld",
    "/run/php",
    "/run/postgresql",
    "/run/redis",
    "/var/cache",
    "/var/lib",
    "/var/lib/nginx",
    "/var/lib/php",
    "/var/lib/php/sessions",
    "/var/log",
    "/var/log/nginx",
    "/var/log/postgresql",
    "/var/tmp",
];
/// Each link, and where it leads.
pub const LINKS: [(&str, &str); 2] = [("/var/run", "../run"), ("/var/lock", "../run/lock")];

/// `var`, unless the operatrice has mounted the host's in its place.
pub fn in_memory(contrat: &ContratDeLancement, var: &str) -> Option<PathBuf> {
    (!contrat.shows(Path::new(var))).then(|| var.into())
}
