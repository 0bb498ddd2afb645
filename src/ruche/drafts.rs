//! The half-written files that a crash leaves.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::open::Ruche;
use crate::base::disk;
use crate::model::ids::MissionId;

/// Removes the half-written files of a crash. Of the missions' folders, only those that were in use can have any.
pub fn sweep_drafts(ruche: &Ruche) -> Result<()> {
    let root = &ruche.layout.root;
    let inside = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders = vec![root.join("phares"), root.join("outputs"), root.join("projects")];
    // `config set` holds this lock while it writes.
    let top = fs::File::open(root)?;
    folders.extend(top.try_lock().is_ok().then(|| root.clone()));
    for kind in ["horizons", "swarmlets"] {
        folders.extend(inside(&root.join(kind)).map(|entry| entry.path()));
    }
    // The next id may have been given and not committed.
    let next = MissionId(ruche.db.count("SELECT IFNULL(MAX(id), 0) + 1 FROM missions", [])?.into());
    for id in ruche.missions().open()?.iter().map(|mission| mission.id).chain([next]) {
        folders.extend([root.join(format!("missions/{id}")), ruche.layout.store(id).0]);
    }
    for entry in folders.iter().flat_map(|folder| inside(folder)) {
        // At the top, a hidden file may be its owner's.
        let prefix = if entry.path().parent() == Some(root) { disk::DRAFT } else { "." };
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}
