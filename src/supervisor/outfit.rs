//! What a bee's brain needs from the host: its program, and its way to a model.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::core::Core;
use super::walls;
use crate::brain::login::Login;
use crate::propolis::enclos::{self, ContratDeLancement, Mount, Program, lending};
use crate::propolis::proxy::{Provider, Rules};
use crate::protocol::{Bee, BeeSettings, Brain, WallSettings};
use crate::{brain, ruche};

/// Where Gemini CLI asks for the name and address of a login's owner.
const GOOGLE_PROFILE: &str = "www.googleapis.com:443";

/// What a bee must have before it can fly.
pub struct Outfit {
    pub program: Program,
    pub provider: Option<Provider>,
}

/// A brain's program, with what it cannot run without. All is lent read-only.
pub struct Kit {
    program: Program,
    package: Option<PathBuf>,
    node: Option<PathBuf>,
}

impl Kit {
    pub fn pack(self, contrat: &mut ContratDeLancement) {
        contrat.program = self.program;
        contrat.tools.extend(self.node.as_deref().and_then(Path::parent).map(Path::to_owned));
        for path in self.package.into_iter().chain(self.node) {
            if !contrat.mounts.iter().any(|mount| path.starts_with(&mount.path)) {
                contrat.mounts.push(Mount { path, writable: false });
            }
        }
    }
}

impl Core {
    /// Fails, with the fix, if the bee's wall, program, key, login or a mount is missing.
    pub fn outfit(&self, bee: &Bee) -> Result<Outfit> {
        let settings = &bee.settings;
        enclos::Enveloppe::of(settings).require()?;
        self.check_mounts(settings)?;
        self.ruche.check_coffre()?;
        let at = |base_url| Provider::at(base_url, brain::dialect(settings.brain));
        let provider = match (self.login(settings)?, brain::provider(settings)) {
            (None, Some((base_url, Some(key)))) => Some(at(base_url)?.with_key(&self.ruche.secret(key)?)?),
            (None, Some((base_url, None))) => Some(at(base_url)?),
            _ => None,
        };
        Ok(Outfit { program: self.kit(settings)?.program, provider })
    }

    pub fn login(&self, settings: &BeeSettings) -> Result<Option<Login>> {
        brain::login::take(settings, &self.private_paths(), ruche::now())
    }

    pub fn kit(&self, settings: &BeeSettings) -> Result<Kit> {
        let private = self.private_paths();
        let in_view = settings.program.as_deref().and_then(|program| in_view(&settings.walls, program));
        let mut kit = Kit {
            program: in_view.map_or_else(|| brain::program(settings, &private), Ok)?,
            package: None,
            node: None,
        };
        if let Program::Lent(file) = &kit.program
            && let Some(package) = brain::package(settings.brain, file)
        {
            (kit.package, kit.program) = (Some(package.to_owned()), Program::Inside(file.clone()));
        }
        if settings.brain == Brain::Gemini && self.locate(settings, "node".as_ref()).is_err() {
            let node = which::which("node").ok().and_then(|node| node.canonicalize().ok());
            kit.node = Some(
                node.context("Gemini CLI needs Node 20 or later; install it, or lend one with --tool DIR")?,
            );
        }
        if kit.package.is_some() || kit.node.is_some() {
            let others: Vec<_> =
                self.ruche.bees()?.iter().flat_map(|bee| walls::lent(&bee.settings.walls)).collect();
            for path in kit.package.iter().chain(&kit.node) {
                lending::check(
                    &Mount { path: path.clone(), writable: false },
                    &private,
                    &self.opencomb,
                    &others,
                )?;
            }
        }
        Ok(kit)
    }

    /// Any other program, such as `git`, as that bee would find it.
    pub fn locate(&self, settings: &BeeSettings, program: &Path) -> Result<Program> {
        in_view(&settings.walls, program).map_or_else(|| brain::locate(program, &self.private_paths()), Ok)
    }
}

/// The rules that a mounted login adds, since its model calls are tunnels like any other.
pub fn login_rules(settings: &BeeSettings) -> Result<Option<Rules>> {
    let Some((base_url, _)) = brain::provider(settings).filter(|_| settings.login.is_some()) else {
        return Ok(None);
    };
    let allow = vec![Provider::at(base_url, brain::dialect(settings.brain))?.endpoint.into()];
    let deny = (settings.brain == Brain::Gemini).then(|| GOOGLE_PROFILE.parse()).transpose()?;
    Ok(Some(Rules { allow, deny: deny.into_iter().collect(), fence: None }))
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
