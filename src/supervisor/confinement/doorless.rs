//! An enclos for our own work on what a bee wrote: the bee's kind of wall, always hard, with no door.
//! It takes nothing that the bee could have changed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempDir;

use crate::base::disk;
use crate::model::records::{BeeSettings, Wall, WallSettings};
use crate::propolis::enclos::etc::EtcTrees;
use crate::propolis::enclos::{self, ContratDeLancement, Enveloppe, Folder, Limits, Mount, Program, Proofs};
use crate::supervisor::host_check::HostCheck;

#[derive(Clone)]
pub struct DoorlessPlan {
    pub(super) wall: Wall,
    pub(super) walls: WallSettings,
    pub(super) host: HostCheck,
    pub(super) proofs: Proofs,
    pub(super) etc: Arc<EtcTrees>,
    pub(super) scratch: Arc<TempDir>,
}

impl DoorlessPlan {
    /// For a process that is no supervisor.
    pub fn alone(settings: &BeeSettings, host: HostCheck, proofs: Proofs, folder: &Path) -> Result<Self> {
        let (etc, scratch) = (EtcTrees::new(folder.to_owned()), Arc::new(tempfile::tempdir_in(folder)?));
        Ok(Self { wall: settings.enclos, walls: settings.walls.clone(), host, proofs, etc, scratch })
    }

    /// For work on folders that are on this host, which a pod would first have to copy. A bee in a pod has the bac.
    pub fn on_this_host(self) -> Self {
        match self.wall {
            Wall::Pod => Self { wall: Wall::Bac, walls: WallSettings::default(), ..self },
            Wall::Bac | Wall::Conteneur => self,
        }
    }

    /// An empty workspace, which goes with the plan.
    pub fn throwaway_workspace(&self) -> Result<PathBuf> {
        let workspace = self.scratch.path().join("workspace");
        disk::private_folder(&workspace).map(|()| workspace)
    }

    /// The proven wall, and a contract that runs OpenComb's own binary with `workspace` and an empty HOME.
    pub async fn prove(
        &self,
        args: Vec<String>,
        workspace: &Path,
        limits: Limits,
    ) -> Result<(Arc<dyn Enveloppe>, ContratDeLancement)> {
        let opencomb = &self.host.opencomb;
        let hard = WallSettings { soft_wall: false, ..self.walls.clone() };
        let enveloppe =
            self.proofs.prove(enclos::enveloppe(self.wall, &hard, &self.host.cluster), opencomb).await?;
        let tools = self.tools_with_git().await;
        let host_home = std::env::home_dir().map(|home| home.canonicalize().unwrap_or(home));
        let contrat = ContratDeLancement {
            program: Program::Inside(enveloppe.opencomb_inside(opencomb)),
            args,
            variables: Vec::new(),
            home: self.scratch.path().join("home"),
            workspace: workspace.to_owned(),
            folder: self.scratch.path().join("run"),
            mounts: tools.iter().map(|path| Mount { path: path.clone(), writable: false }).collect(),
            tools,
            settings: Vec::new(),
            limits,
            hidden: self.host.private.iter().cloned().chain(host_home).collect(),
            opencomb: opencomb.clone(),
            etc: self.etc.clone(),
            returns: vec![Folder::Workspace],
            stops_on_interrupt: false,
            makes_terminals: false,
            is_by_a_person: false,
            mac_preferences: None,
        };
        for folder in [&contrat.home, &contrat.folder] {
            disk::remove_folder(folder)?;
            disk::private_folder(folder)?;
        }
        Ok((enveloppe, contrat))
    }

    /// For a host or an image whose only Git is in one of the bee's toolchains.
    async fn tools_with_git(&self) -> Vec<PathBuf> {
        let mut tools = self.walls.tools.clone();
        let look = move |host: &HostCheck| {
            tools.retain(|tool| {
                (tool.join("bin/git").is_file() || tool.join("git").is_file()) && host.is_out_of_reach(tool)
            });
            Ok(tools)
        };
        self.host.clone().run(look).await.unwrap_or_default()
    }
}
