//! Looks on the host for what a bee needs: its wall, its mounts, its program and its login.
//! A mount can hang, so this never runs on the thread that owns the ruche.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::base::name::Name;
use crate::brain::{self, BrainFiles, Login};
use crate::propolis::enclos::toolchain::Toolchain;
use crate::propolis::enclos::{self, Cluster, Mount, Program, lending};
use crate::protocol::{BeeSettings, WallSettings};

const PATIENCE: Duration = Duration::from_secs(30);

/// All that the look needs to know of the ruche.
#[derive(Clone)]
pub struct HostCheck {
    /// What no enclos may ever see.
    pub private: Vec<PathBuf>,
    pub opencomb: PathBuf,
    /// What is lent to any bee.
    pub others: Vec<Mount>,
    pub cluster: Cluster,
}

/// What a bee's brain takes from the host.
pub struct Equipment {
    pub files: BrainFiles,
    pub login: Option<Login>,
}

pub struct HostChecked {
    pub bee: Name,
    /// The settings that were checked, which may have changed since.
    pub settings: BeeSettings,
    pub outcome: Result<Equipment>,
}

impl HostCheck {
    pub async fn run<T: Send + 'static>(
        self,
        look: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let looked = timeout(PATIENCE, spawn_blocking(move || look(&self))).await.ok();
        looked.with_context(|| {
            format!("a folder that it is lent did not answer in {PATIENCE:?}; check its mounts")
        })??
    }

    /// Its outcome names the fix, if the bee's wall, program, login or a mount is missing.
    pub async fn equip(self, bee: Name, settings: BeeSettings) -> HostChecked {
        let checked = settings.clone();
        let look = move |host: &Self| {
            enclos::conformance::require_own_program(&host.opencomb)?;
            enclos::enveloppe(checked.enclos, &checked.walls, &host.cluster).require()?;
            host.check_mounts(&checked)?;
            Ok(Equipment { login: host.login(&checked)?, files: host.brain_files(&checked)? })
        };
        HostChecked { bee, settings, outcome: self.run(look).await }
    }

    pub fn check_mounts(&self, settings: &BeeSettings) -> Result<()> {
        let mounts = lent(&settings.walls);
        let all = [&mounts[..], &self.others].concat();
        mounts.iter().try_for_each(|mount| lending::check(mount, &self.private, &self.opencomb, &all))?;
        self.mounted(&settings.walls).map(drop)
    }

    /// As `lent`, with only those parts of each toolchain that the bee gets. Each part is checked as it is found,
    /// since it may be a link that leads out of its toolchain, and may not have been there a moment ago.
    pub fn mounted(&self, walls: &WallSettings) -> Result<Vec<Mount>> {
        let named = lent(walls);
        let all = [&named[..], &self.others].concat();
        let mounts = with_parts(walls, &all);
        let mut parts = mounts.iter().filter(|part| named.iter().all(|mount| mount.path != part.path));
        parts.try_for_each(|part| lending::check(part, &self.private, &self.opencomb, &all))?;
        Ok(mounts)
    }

    /// Whether a path may be lent, and no bee can write it.
    pub fn is_out_of_reach(&self, path: &Path) -> bool {
        let mount = Mount { path: path.to_owned(), writable: false };
        lending::check(&mount, &self.private, &self.opencomb, &self.others).is_ok()
            && !self.others.iter().any(|other| {
                other.writable && (lending::holds(&other.path, path) || lending::holds(path, &other.path))
            })
    }

    pub fn login(&self, settings: &BeeSettings) -> Result<Option<Login>> {
        brain::mounted_login(settings, &self.private, Timestamp::now())
    }

    pub fn brain_files(&self, settings: &BeeSettings) -> Result<BrainFiles> {
        let files = BrainFiles::find(settings, &self.private)?;
        files
            .mounts()
            .iter()
            .try_for_each(|mount| lending::check(mount, &self.private, &self.opencomb, &self.others))?;
        Ok(files)
    }

    /// Any other program, as a bee with these walls would find it.
    pub fn locate(&self, walls: &WallSettings, program: &Path) -> Result<Program> {
        brain::locate(walls, program, &self.private)
    }
}

/// `all` is what is lent to any bee.
fn with_parts(walls: &WallSettings, all: &[Mount]) -> Vec<Mount> {
    // A bee that can write the folder could swap a part for a link, between its check and the launch.
    let is_written = |tool: &PathBuf| all.iter().any(|mount| mount.writable && mount.path == *tool);
    let parts =
        |tool: &PathBuf| if is_written(tool) { vec![tool.clone()] } else { Toolchain::at(tool).parts };
    let tools = walls.tools.iter().flat_map(parts);
    let others =
        walls.mounts.iter().map(|mount| Mount { path: mount.path.clone(), writable: mount.writable });
    // The operatrice's own mount of a part comes first, and so stands.
    others.chain(tools.map(|path| Mount { path, writable: false })).collect()
}

/// Tools and mounts together.
pub fn lent(walls: &WallSettings) -> Vec<Mount> {
    let tools = walls.tools.iter().map(|path| Mount { path: path.clone(), writable: false });
    tools
        .chain(walls.mounts.iter().map(|mount| Mount { path: mount.path.clone(), writable: mount.writable }))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_toolchain_that_a_bee_can_write_is_lent_whole_and_never_by_its_parts() {
        let folder = tempfile::tempdir().unwrap();
        let tool = folder.path().join(".cargo");
        std::fs::create_dir_all(tool.join("bin")).unwrap();
        let walls = WallSettings { tools: vec![tool.clone()], ..WallSettings::default() };
        for (writable, lent) in [(false, tool.join("bin")), (true, tool.clone())] {
            let mounts = with_parts(&walls, &[Mount { path: tool.clone(), writable }]);
            assert_eq!(mounts.into_iter().map(|mount| mount.path).collect::<Vec<_>>(), [lent]);
        }
    }

    #[test]
    fn a_part_that_a_bee_has_planted_is_never_mounted() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let (tool, ruche) = (root.join("tool"), root.join("ruche"));
        let node = tool.join("versions/node/v1");
        for made in [&node, &ruche] {
            std::fs::create_dir_all(made).unwrap();
        }
        std::os::unix::fs::symlink(&ruche, node.join("bin")).unwrap();
        let others = vec![Mount { path: tool.join("versions"), writable: true }];
        let host = HostCheck {
            private: vec![ruche],
            opencomb: root.join("opencomb"),
            others,
            cluster: Cluster::default(),
        };
        let error = host.mounted(&WallSettings { tools: vec![tool], ..WallSettings::default() }).unwrap_err();
        assert!(error.to_string().contains("a link to"), "{error}");
    }
}
