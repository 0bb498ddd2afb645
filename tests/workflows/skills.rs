//! Folders of skills, and what became of them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::{Outcome, Ruche};

pub const REVIEW: &str =
    "---\nname: review\ndescription: Relit un changement, déjà prêt.\n---\n\nRead it twice.\n";

pub fn put(folder: &Path, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

/// A folder with the one skill `review`, whose five other files each hold the version.
pub fn folder(ruche: &Ruche, version: &str) -> PathBuf {
    let folder = ruche.path(version);
    put(&folder, "review/SKILL.md", REVIEW);
    for number in 1..=5 {
        put(&folder, &format!("review/parts/{number}"), format!("{version}\n"));
    }
    folder
}

#[track_caller]
pub fn admit(ruche: &Ruche, versions: &str) {
    for version in versions.split(' ') {
        ruche.run(&format!("workflow admit --version {version}")).arg(folder(ruche, version)).ok();
    }
}

#[track_caller]
pub fn select(ruche: &Ruche, versions: &str) {
    versions.split(' ').for_each(|version| drop(ruche.run(&format!("workflow select {version}")).ok()));
}

/// Each release as `VERSION STATE`, newest first.
pub fn states(ruche: &Ruche) -> String {
    let listed = ruche.json("workflow list");
    let rows = listed.as_array().unwrap().iter().map(|row| format!("{} {}", row["version"], row["state"]));
    rows.collect::<Vec<_>>().join(", ").replace('"', "")
}

/// The ruche's own copy.
pub fn stored(ruche: &Ruche, version: &str) -> PathBuf {
    let listed = ruche.json("workflow list");
    let release = listed.as_array().unwrap().iter().find(|row| row["version"] == version).unwrap();
    ruche.root.join(format!("workflows/{version}@{:.12}", release["sha256"].as_str().unwrap()))
}

/// Changes a read-only file, and leaves its mode as it was.
pub fn overwrite(path: &Path, content: &str) {
    let mode = path.metadata().unwrap().permissions();
    fs::set_permissions(path, Permissions::from_mode(0o600)).unwrap();
    fs::write(path, content).unwrap();
    fs::set_permissions(path, mode).unwrap();
}
