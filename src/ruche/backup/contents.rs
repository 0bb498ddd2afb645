//! Which parts of a ruche a backup holds.

use std::path::Path;

use anyhow::{Context, Result};

/// What the supervisor wrote, but for the database.
pub const RECORDS: [&str; 9] = [
    "horizons",
    "outputs",
    "opencomb.toml",
    "allowed_signers",
    "phares",
    "projects",
    "swarmlets",
    "workflows",
    "missions",
];
pub const DATABASE: &str = "ruche.db";
/// What bees wrote.
pub const BEES_FOLDERS: [&str; 3] = [".home", "workspaces", "clones"];
/// They hold the base of each mission of a project.
pub const MIRRORS: &str = "mirrors";
pub const LOGS: &str = "logs";

/// Strictly inside a folder that an enclos is given.
pub fn is_a_bees(path: &Path) -> bool {
    let depth = if path.starts_with("clones") { 3 } else { 2 };
    BEES_FOLDERS.iter().any(|top| path.starts_with(top)) && path.iter().count() > depth
}

pub fn private_holder(folder: &Path, prefix: &str) -> Result<tempfile::TempDir> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let holder = tempfile::Builder::new().prefix(prefix).permissions(private).tempdir_in(folder);
    holder.with_context(|| format!("cannot write in {}", folder.display()))
}
