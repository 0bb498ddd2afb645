//! What a bee's brain needs from the host: its program, and its way to a model.

use std::path::Path;

use anyhow::Result;

use super::core::Core;
use super::walls;
use crate::bee;
use crate::propolis::enclos::{self, Program};
use crate::propolis::proxy::{Provider, Rules};
use crate::protocol::{Bee, BeeSettings, WallSettings};

/// What a bee must have before it can fly.
pub struct Outfit {
    pub program: Program,
    pub provider: Option<Provider>,
}

impl Core {
    /// Fails, with the fix, if the bee's wall, program, key or a mount is missing.
    pub fn outfit(&self, bee: &Bee) -> Result<Outfit> {
        bee.settings.enveloppe().require()?;
        self.check_mounts(&bee.settings)?;
        self.ruche.check_coffre()?;
        let provider = match bee::provider(&bee.settings) {
            Some((base_url, Some(key))) => Some(Provider::at(base_url)?.with_key(&self.ruche.secret(key)?)?),
            Some((base_url, None)) => Some(Provider::at(base_url)?),
            None => None,
        };
        Ok(Outfit { program: self.program(&bee.settings)?, provider })
    }

    /// The brain's program.
    pub fn program(&self, settings: &BeeSettings) -> Result<Program> {
        let in_view = settings.program.as_deref().and_then(|program| in_view(&settings.walls, program));
        in_view.map_or_else(|| bee::program(settings, &self.private_paths()), Ok)
    }

    /// Any other program, such as `git`, as that bee would find it.
    pub fn locate(&self, settings: &BeeSettings, program: &Path) -> Result<Program> {
        in_view(&settings.walls, program).map_or_else(|| bee::locate(program, &self.private_paths()), Ok)
    }
}

/// The rules that a mounted login adds, since its model calls are tunnels like any other.
pub fn login_rules(settings: &BeeSettings) -> Result<Option<Rules>> {
    let Some((base_url, _)) = bee::provider(settings).filter(|_| settings.login.is_some()) else {
        return Ok(None);
    };
    Ok(Some(Rules { allow: vec![Provider::at(base_url)?.endpoint.into()], deny: Vec::new(), fence: None }))
}

/// A program that the bee's tools, mounts or image already show, and so need not be lent.
fn in_view(walls: &WallSettings, program: &Path) -> Option<Program> {
    let shown = if program.is_absolute() {
        let mounted = walls::lent(walls).iter().any(|mount| program.starts_with(&mount.path));
        (mounted && program.is_file()) || (walls.image.is_some() && enclos::is_system_path(program))
    } else {
        walls.image.is_some()
            || which::which_in(program, Some(enclos::search_path(&walls.tools)), "/").is_ok()
    };
    shown.then(|| Program::Inside(program.to_owned()))
}
