//! A bee's walls and door, for a cycle or for `enclos run`: both get them from here, so they cannot differ.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;
use tokio::sync::watch;

use super::core::Core;
use crate::name::Name;
use crate::propolis::enclos::{ContratDeLancement, DOOR_SOCKET, Enveloppe, Program};
use crate::propolis::proxy::{self, Door, Endpoint, Event, Pass, Provider};
use crate::protocol::{Bee, BeeSettings, LineKind, Wall};
use crate::{bee, disk};

/// What a bee must have before it can fly.
pub struct Outfit {
    pub program: Program,
    pub provider: Option<Provider>,
}

/// Dropping it closes the door and removes the launch's folder.
pub struct Confinement {
    pub enveloppe: Enveloppe,
    /// Still without arguments or variables.
    pub contrat: ContratDeLancement,
    _door: Door,
    _folder: TempDir,
}

impl Core {
    /// Fails, with the fix, if the bee's wall, program or key is missing.
    pub fn outfit(&self, bee: &Bee) -> Result<Outfit> {
        enveloppe(bee.settings.enclos).require()?;
        self.ruche.check_coffre()?;
        let provider = match bee::provider(&bee.settings) {
            Some((base_url, Some(key))) => Some(Provider::at(base_url)?.with_key(&self.ruche.secret(key)?)?),
            Some((base_url, None)) => Some(Provider::at(base_url)?),
            None => None,
        };
        Ok(Outfit { program: self.program(&bee.settings)?, provider })
    }

    pub fn program(&self, settings: &BeeSettings) -> Result<Program> {
        bee::program(settings, &self.private_paths())
    }

    /// What no enclos may ever see.
    pub fn private_paths(&self) -> Vec<PathBuf> {
        let paths = [&self.ruche.layout.root, &self.ruche.config.coffre.key_file, &self.folder.path];
        paths.into_iter().map(|path| resolved(path)).collect()
    }

    pub fn allow_list(
        &mut self,
        name: &Name,
        settings: &BeeSettings,
    ) -> Result<watch::Receiver<Vec<Endpoint>>> {
        let doors = self.allow_lists.entry(name.clone()).or_default();
        doors.send_replace(settings.allow.iter().map(|rule| rule.parse()).collect::<Result<_>>()?);
        Ok(doors.subscribe())
    }

    pub fn confine(
        &mut self,
        bee: &Bee,
        outfit: Outfit,
        report: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Confinement> {
        let (enveloppe, folder) = (enveloppe(bee.settings.enclos), self.folder.launch_folder()?);
        let (home, address) = (self.ruche.layout.home(&bee.name), enveloppe.door_address(self.proxy.address));
        disk::private_folder(&home)?;
        disk::private_folder(&bee.workspace)?;
        let allow = self.allow_list(&bee.name, &bee.settings)?;
        let own_hosts = proxy::own_hosts(&allow.borrow());
        let pass = Pass { allow, provider: outfit.provider, address, report: Box::new(report) };
        let door = self.proxy.open(pass, &folder.path().join(DOOR_SOCKET))?;
        let contrat = ContratDeLancement {
            program: outfit.program,
            args: Vec::new(),
            variables: Vec::new(),
            home,
            workspace: bee.workspace.clone(),
            folder: folder.path().to_owned(),
            hidden: self
                .private_paths()
                .into_iter()
                .chain(std::env::home_dir().map(|home| resolved(&home)))
                .collect(),
            opencomb: self.opencomb.clone(),
            door: address,
            token: door.token.clone(),
            own_hosts,
        };
        Ok(Confinement { enveloppe, contrat, _door: door, _folder: folder })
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
        Event::Counted(_) => None,
    }
}

fn enveloppe(wall: Wall) -> Enveloppe {
    match wall {
        Wall::Bac => Enveloppe::Bac,
    }
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
