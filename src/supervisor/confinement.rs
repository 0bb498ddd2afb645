//! A bee's walls and door, for a cycle or for any other launch: all get them from here, so they cannot differ.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempDir;

use super::core::Core;
use super::egress::Opening;
use super::outfit::Outfit;
use super::walls;
use crate::base::disk;
use crate::model::ids::CycleId;
use crate::propolis::door_access::DOOR_SOCKET;
use crate::propolis::enclos::{self, ContratDeLancement, Enveloppe, Folder, Limits, Program, Proofs};
use crate::propolis::proxy::{Door, Event, Permissions, Proxy};
use crate::protocol::{Bee, LineKind, WallSettings};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Cycle(CycleId),
    /// The same walls, folders and rules as a cycle.
    Errand,
    /// An empty HOME and workspace that are removed afterwards, a hard wall, and no egress. Of the mounts,
    /// only the one that holds the program stays, read-only. The outfit's model still answers.
    Aside,
}

/// All that a launch needs of the core. Nothing can start from it until its wall is proven.
pub struct Plan {
    enveloppe: Arc<dyn Enveloppe>,
    walls: WallSettings,
    outfit: Outfit,
    report: Box<dyn Fn(Event) + Send + Sync>,
    home: PathBuf,
    workspace: PathBuf,
    hidden: Vec<PathBuf>,
    opencomb: PathBuf,
    proxy: Proxy,
    proofs: Proofs,
    held: Held,
}

struct Held {
    opening: Arc<Opening>,
    folder: TempDir,
    _throwaway: Option<TempDir>,
}

/// Dropping it closes the door and removes the launch's folders. It may be launched several times.
pub struct Confinement {
    pub enveloppe: Arc<dyn Enveloppe>,
    /// Still without the brain's arguments or variables.
    pub contrat: ContratDeLancement,
    pub door: Door,
    _held: Held,
}

impl Core {
    /// What no enclos may ever see.
    pub fn private_paths(&self) -> Vec<PathBuf> {
        let paths = [&self.ruche.layout.root, &self.ruche.config.coffre.key_file, &self.folder.path];
        paths.into_iter().map(|path| resolved(path)).chain(self.ruche.coffre().other_keys()).collect()
    }

    pub fn confine(
        &mut self,
        bee: &Bee,
        purpose: Purpose,
        outfit: Outfit,
        report: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Plan> {
        let mut settings = bee.settings.clone();
        let throwaway = (purpose == Purpose::Aside).then(|| self.folder.launch_folder()).transpose()?;
        let (home, workspace) = match &throwaway {
            Some(folder) => {
                set_aside(&mut settings.walls, &outfit.program);
                (folder.path().join("home"), folder.path().join("workspace"))
            }
            None => (self.ruche.layout.home(&bee.name), bee.workspace.clone()),
        };
        self.check_mounts(&settings)?;
        disk::private_folder(&home)?;
        disk::private_folder(&workspace)?;
        let cycle = if let Purpose::Cycle(cycle) = purpose { Some(cycle) } else { None };
        let opening = self.open_gate(bee, cycle, purpose != Purpose::Aside)?;
        let host_home = std::env::home_dir().map(|home| resolved(&home));
        Ok(Plan {
            enveloppe: enclos::enveloppe(settings.enclos, &settings.walls),
            walls: settings.walls,
            outfit,
            report: Box::new(report),
            home,
            workspace,
            hidden: self.private_paths().into_iter().chain(host_home).collect(),
            opencomb: self.opencomb.clone(),
            proxy: self.proxy.clone(),
            proofs: self.proofs.clone(),
            held: Held { opening, folder: self.folder.launch_folder()?, _throwaway: throwaway },
        })
    }
}

impl Plan {
    /// Opens the door, once the wall has held its claims on this host. Only its first use waits for the probes.
    pub async fn prove(self) -> Result<Confinement> {
        let Self { walls, outfit, held, report, .. } = self;
        let enveloppe = self.proofs.prove(self.enveloppe, &self.opencomb).await?;
        let (address, gate) = (enveloppe.door_address(self.proxy.address), held.opening.gate.clone());
        let pass = Permissions { policy: gate, provider: outfit.provider, address, report };
        let door = self.proxy.open(pass, &held.folder.path().join(DOOR_SOCKET))?;
        let contrat = ContratDeLancement {
            program: outfit.program,
            args: Vec::new(),
            variables: Vec::new(),
            home: self.home,
            workspace: self.workspace,
            folder: held.folder.path().to_owned(),
            mounts: walls::lent(&walls),
            tools: walls.tools,
            settings: walls.variables.into_iter().collect(),
            limits: Limits { memory_mib: walls.memory_mib, processes: walls.processes },
            hidden: self.hidden,
            opencomb: self.opencomb,
            returns: vec![Folder::Home, Folder::Workspace],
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
