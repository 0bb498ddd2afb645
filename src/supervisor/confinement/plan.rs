//! Turns a bee's settings into a contract, a proven wall and an open door.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempDir;

use super::doorless::DoorlessPlan;
use super::run_folder::RunFolder;
use crate::base::disk;
use crate::base::name::Name;
use crate::propolis::door_access::DOOR_SOCKET;
use crate::propolis::enclos::etc::{self, EtcTrees};
use crate::propolis::enclos::{
    self, Cluster, ContratDeLancement, Enveloppe, Folder, Limits, Program, Proofs,
};
use crate::propolis::proxy::{Door, Event, Permissions, Provider, Proxy};
use crate::protocol::{BeeSettings, LineKind, Wall, WallSettings};
use crate::ruche::{Layout, Ruche};
use crate::supervisor::egress::OpenMark;
use crate::supervisor::host_check::{HostCheck, lent};
use crate::{brain, git};

/// What every launch shares.
pub struct Confiner {
    pub proxy: Proxy,
    pub folder: RunFolder,
    opencomb: PathBuf,
    proofs: Proofs,
    etc: Arc<EtcTrees>,
    cluster: Cluster,
}

pub enum Folders<'a> {
    /// That bee's own HOME and workspace.
    Of(&'a Name),
    /// A `home` and a `workspace` in this folder, which the caller removes.
    Under(&'a Path),
    /// Empty ones that are removed afterwards, behind a hard wall. Of the mounts, only the one that holds the program
    /// stays, read-only.
    Throwaway,
}

/// All that a launch needs of the supervisor. Nothing can start from it until its wall is proven.
pub struct Plan {
    wall: Wall,
    walls: WallSettings,
    mac_preferences: Option<&'static str>,
    home: PathBuf,
    workspace: PathBuf,
    host: HostCheck,
    proxy: Proxy,
    proofs: Proofs,
    etc: Arc<EtcTrees>,
    held: Held,
}

struct Held {
    opening: Arc<OpenMark>,
    folder: TempDir,
    throwaway: Option<TempDir>,
}

/// Dropping it closes the door and removes the launch's folders. It may be launched several times.
pub struct Confinement {
    pub enveloppe: Arc<dyn Enveloppe>,
    /// Still without arguments or variables.
    pub contrat: ContratDeLancement,
    pub door: Door,
    _held: Held,
}

impl Confiner {
    pub fn new(proxy: Proxy, folder: RunFolder, layout: &Layout) -> Result<Self> {
        Ok(Self {
            cluster: Cluster::of_ruche(&layout.root, layout.pods())?,
            proxy,
            etc: EtcTrees::new(folder.launches()),
            folder,
            opencomb: std::env::current_exe()?.canonicalize()?,
            proofs: Proofs::default(),
        })
    }

    pub fn host_check(&self, ruche: &Ruche) -> Result<HostCheck> {
        let others = ruche.bees().list()?.iter().flat_map(|bee| lent(&bee.settings.walls)).collect();
        Ok(HostCheck {
            private: self.private_paths(ruche),
            opencomb: self.opencomb.clone(),
            others,
            cluster: self.cluster(ruche),
        })
    }

    pub fn cluster(&self, ruche: &Ruche) -> Cluster {
        self.cluster.with(&ruche.config.kubernetes)
    }

    pub fn plan(
        &self,
        ruche: &Ruche,
        settings: &BeeSettings,
        folders: Folders,
        opening: Arc<OpenMark>,
    ) -> Result<Plan> {
        let folder = self.folder.launch_folder()?;
        let author = if let Folders::Of(bee) = folders { bee.to_string() } else { "bee".to_owned() };
        etc::set_git_identity(folder.path(), &git::user_name(&author), &git::user_email(&author))?;
        let (home, workspace, throwaway) = match folders {
            Folders::Of(bee) => (ruche.layout.home(bee), ruche.layout.workspace(bee), None),
            Folders::Under(folder) => (folder.join("home"), folder.join("workspace"), None),
            Folders::Throwaway => {
                let folder = self.folder.launch_folder()?;
                (folder.path().join("home"), folder.path().join("workspace"), Some(folder))
            }
        };
        disk::private_folder(&home)?;
        disk::private_folder(&workspace)?;
        Ok(Plan {
            wall: settings.enclos,
            walls: settings.walls.clone(),
            mac_preferences: brain::of(settings).ok().and_then(|brain| brain.mac_preferences()),
            home,
            workspace,
            host: self.host_check(ruche)?,
            proxy: self.proxy.clone(),
            proofs: self.proofs.clone(),
            etc: self.etc.clone(),
            held: Held { opening, folder, throwaway },
        })
    }

    pub fn plan_without_door(&self, ruche: &Ruche, settings: &BeeSettings) -> Result<DoorlessPlan> {
        Ok(DoorlessPlan {
            wall: settings.enclos,
            walls: settings.walls.clone(),
            host: self.host_check(ruche)?,
            proofs: self.proofs.clone(),
            etc: self.etc.clone(),
            scratch: Arc::new(self.folder.launch_folder()?),
        })
    }

    fn private_paths(&self, ruche: &Ruche) -> Vec<PathBuf> {
        let paths = [&ruche.layout.root, &ruche.config.coffre.key_file, &self.folder.path];
        let kubeconfig = Some(&ruche.config.kubernetes.kubeconfig).filter(|file| file.is_absolute());
        paths
            .into_iter()
            .chain(kubeconfig)
            .map(|path| resolved(path))
            .chain(ruche.coffre().other_keys())
            .collect()
    }
}

impl Plan {
    /// Opens the door, once the wall has held its claims on this host. Only its first use waits for the probes.
    pub async fn prove(
        self,
        program: Program,
        provider: Option<Provider>,
        report: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Confinement> {
        let Self { mut walls, host, held, .. } = self;
        if held.throwaway.is_some() {
            set_aside(&mut walls, &program);
        }
        let enveloppe =
            self.proofs.prove(enclos::enveloppe(self.wall, &walls, &host.cluster), &host.opencomb).await?;
        let mounts = host.mounted(&walls)?;
        let mut hidden = host.private;
        hidden.extend(std::env::home_dir().map(|home| resolved(&home)));
        let permissions = Permissions {
            policy: held.opening.policy.clone(),
            provider,
            secrets: held.opening.secrets.clone(),
            address: enveloppe.door_address(self.proxy.address),
            report: Box::new(report),
        };
        let door = self.proxy.open(permissions, &held.folder.path().join(DOOR_SOCKET))?;
        let contrat = ContratDeLancement {
            program,
            args: Vec::new(),
            variables: Vec::new(),
            home: self.home,
            workspace: self.workspace,
            folder: held.folder.path().to_owned(),
            mounts,
            tools: walls.tools,
            settings: walls.variables.into_iter().collect(),
            limits: Limits { memory_mib: walls.memory_mib, processes: walls.processes },
            hidden,
            opencomb: host.opencomb,
            etc: self.etc,
            returns: vec![Folder::Home, Folder::Workspace],
            stops_on_interrupt: false,
            makes_terminals: false,
            is_by_a_person: false,
            mac_preferences: self.mac_preferences,
        };
        Ok(Confinement { enveloppe, contrat, door, _held: held })
    }
}

/// The log line for a verdict of the door.
pub fn verdict(event: &Event) -> Option<(LineKind, String)> {
    match event {
        Event::Allowed(target) => Some((LineKind::Allowed, format!("egress allowed  {target}"))),
        Event::Refused { target, reason } => {
            Some((LineKind::Refused, format!("egress refused  {target}: {reason}")))
        }
        Event::Failed { target, reason } => {
            Some((LineKind::Error, format!("egress failed  {target}: {reason}")))
        }
        _ => None,
    }
}

fn set_aside(walls: &mut WallSettings, program: &Program) {
    walls.soft_wall = false;
    walls.mounts.retain(|mount| matches!(program, Program::Inside(path) if path.starts_with(&mount.path)));
    walls.mounts.iter_mut().for_each(|mount| mount.writable = false);
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
