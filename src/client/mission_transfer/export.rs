//! Writes the files that a mission made into a folder of the person's.
//! It replaces no file, and writes nothing outside that folder.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};

use super::download::download;
use crate::client::Client;
use crate::model::mission::{self, MissionFile};
use crate::protocol::MissionDetail;

pub fn export(client: &Client, detail: &MissionDetail, folder: &Path) -> Result<()> {
    let MissionDetail { made, mission, .. } = detail;
    ensure!(
        !made.is_empty(),
        "no cycle of mission {} has handed in a file; it is {}, and the rest is in its bee's workspace, {}",
        mission.id,
        mission.state,
        detail.kept_in.display()
    );
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let root = Dir::open_ambient_dir(folder, cap_std::ambient_authority())?;
    for MissionFile { path, .. } in made {
        mission::check_path(path)?;
        ensure!(
            root.symlink_metadata(path).is_err(),
            "{} is there already; export to an empty folder",
            folder.join(path).display()
        );
    }
    for MissionFile { path, sha256, executable, .. } in made {
        let write = || {
            root.create_dir_all(Path::new(path).parent().unwrap_or(Path::new("")))?;
            let mode = if *executable { 0o777 } else { 0o666 };
            let mut file =
                root.open_with(path, OpenOptions::new().write(true).create_new(true).mode(mode))?;
            download(client, mission.id, sha256, &mut file)
        };
        write().with_context(|| format!("cannot write {}", folder.join(path).display()))?;
    }
    Ok(())
}
