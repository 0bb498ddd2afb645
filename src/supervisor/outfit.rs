//! What a bee's brain needs from the host: its program, and its way to a model.

use std::path::Path;

use anyhow::Result;

use super::core::Core;
use super::walls;
use crate::brain::{self, BrainFiles, Login};
use crate::propolis::enclos::{self, Program, lending};
use crate::propolis::proxy::Provider;
use crate::protocol::{Bee, BeeSettings};
use crate::ruche;

/// What a bee must have before it can fly.
pub struct Outfit {
    pub program: Program,
    pub provider: Option<Provider>,
}

impl Core {
    /// Fails, with the fix, if the bee's wall, program, key, login or a mount is missing.
    pub fn outfit(&self, bee: &Bee) -> Result<Outfit> {
        let settings = &bee.settings;
        enclos::enveloppe(settings.enclos, &settings.walls).require()?;
        self.check_mounts(settings)?;
        self.ruche.check_coffre()?;
        self.login(settings)?;
        let provider = brain::provider(settings, |name| self.ruche.secret(name))?;
        Ok(Outfit { program: self.kit(settings)?.program, provider })
    }

    pub fn login(&self, settings: &BeeSettings) -> Result<Option<Login>> {
        brain::mounted_login(settings, &self.private_paths(), ruche::now())
    }

    pub fn kit(&self, settings: &BeeSettings) -> Result<BrainFiles> {
        let private = self.private_paths();
        let files = BrainFiles::find(settings, &private)?;
        for mount in files.mounts() {
            let others: Vec<_> =
                self.ruche.bees()?.iter().flat_map(|bee| walls::lent(&bee.settings.walls)).collect();
            lending::check(&mount, &private, &self.opencomb, &others)?;
        }
        Ok(files)
    }

    /// Any other program, such as `git`, as that bee would find it.
    pub fn locate(&self, settings: &BeeSettings, program: &Path) -> Result<Program> {
        brain::locate(&settings.walls, program, &self.private_paths())
    }
}
