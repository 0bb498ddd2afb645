//! The host's files that a bee's brain needs: its program, that program's package, Node, and its MCP servers.
//! All of them are lent read-only.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::kind::of;
use super::mcp;
use super::program::{self, locate};
use crate::model::records::{BeeSettings, WallSettings};
use crate::propolis::enclos::{ContratDeLancement, Mount, Program};

pub struct BrainFiles {
    pub program: Program,
    package: Option<PathBuf>,
    node: Option<PathBuf>,
    /// What a Node from Homebrew loads.
    node_libraries: Vec<PathBuf>,
    stops_on_interrupt: bool,
    servers: Vec<PathBuf>,
}

impl BrainFiles {
    /// `forbidden` are the paths that no enclos may be lent a file from.
    pub fn find(settings: &BeeSettings, forbidden: &[PathBuf]) -> Result<Self> {
        let brain = of(settings)?;
        // In a pod, a CLI is the image's own.
        let usual = brain.cli().and(settings.walls.pod.as_ref()).map(|_| Path::new(brain.name()));
        let program = match settings
            .program
            .as_deref()
            .or(usual)
            .and_then(|named| program::in_view(&settings.walls, named))
        {
            Some(program) => program,
            None => program::lend(&brain.program(settings)?, forbidden)?,
        };
        // A cycle goes on without a server whose program has gone.
        let servers = mcp_programs(&settings.walls, forbidden).flatten().flatten().collect();
        let mut files = Self {
            program,
            package: None,
            node: None,
            node_libraries: Vec::new(),
            stops_on_interrupt: brain.stops_on_interrupt(),
            servers,
        };
        if let Program::Lent(file) = &files.program
            && let Some(package) = brain.package(file)
        {
            files.package = Some(package.to_owned());
            files.program = Program::Inside(file.clone());
        }
        if let Some(cli) = brain.cli()
            && let Some(oldest) = cli.node
            && locate(&settings.walls, "node".as_ref(), forbidden).is_err()
        {
            let node = which::which("node").ok().and_then(|node| node.canonicalize().ok());
            files.node = Some(node.with_context(|| {
                format!("{} needs Node {oldest} or later; install it, or lend one with --tool DIR", cli.title)
            })?);
        }
        files.node_libraries = files.node.as_deref().map(homebrew_libraries).unwrap_or_default();
        Ok(files)
    }

    /// What it lends beside the program, to check like any other mount.
    pub fn mounts(&self) -> Vec<Mount> {
        self.package
            .iter()
            .chain(&self.node_libraries)
            .chain(&self.node)
            .chain(&self.servers)
            .map(|path| Mount { path: path.clone(), writable: false })
            .collect()
    }

    pub fn lend(&self, contrat: &mut ContratDeLancement) {
        contrat.tools.extend(self.node.as_deref().and_then(Path::parent).map(Path::to_owned));
        for needed in self.mounts() {
            if !contrat.mounts.iter().any(|mount| needed.path.starts_with(&mount.path)) {
                contrat.mounts.push(needed);
            }
        }
        contrat.program = self.program.clone();
        contrat.stops_on_interrupt = self.stops_on_interrupt;
    }
}

/// The packages of the Homebrew that holds `program`, and OpenSSL's settings. The rest of its `etc` and its `var` hold
/// the settings and data of services, and stay out.
fn homebrew_libraries(program: &Path) -> Vec<PathBuf> {
    let prefix = program.ancestors().find(|folder| folder.ends_with("Cellar")).and_then(Path::parent);
    let parts = ["Cellar", "opt", "etc/openssl@3/openssl.cnf", "etc/ca-certificates"];
    let found = prefix.into_iter().flat_map(|prefix| parts.map(|part| prefix.join(part)));
    found.filter(|part| part.canonicalize().is_ok_and(|real| real == *part)).collect()
}

pub fn check_mcp_programs(walls: &WallSettings, forbidden: &[PathBuf]) -> Result<()> {
    mcp_programs(walls, forbidden).try_for_each(|found| found.map(drop))
}

/// Nothing, for one that is in view already. Each other is lent at its own path, by which its command names it.
fn mcp_programs(
    walls: &WallSettings,
    forbidden: &[PathBuf],
) -> impl Iterator<Item = Result<Option<PathBuf>>> {
    mcp::programs(walls).map(|(name, program)| {
        let found = locate(walls, &program, forbidden).with_context(|| format!("the MCP server `{name}`"))?;
        let Program::Lent(real) = found else { return Ok(None) };
        ensure!(
            real == program,
            "the MCP server `{name}`: {} leads to {}; name that file, or lend the folders with --tool DIR",
            program.display(),
            real.display()
        );
        Ok(Some(real))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_from_homebrew_brings_its_packages_and_not_the_data_of_services() {
        let scratch = tempfile::tempdir().unwrap();
        let prefix = scratch.path().canonicalize().unwrap();
        for folder in ["Cellar/node/24/bin", "opt", "etc/redis", "var/postgres"] {
            std::fs::create_dir_all(prefix.join(folder)).unwrap();
        }
        let lent = homebrew_libraries(&prefix.join("Cellar/node/24/bin/node"));
        assert_eq!(lent, ["Cellar", "opt"].map(|part| prefix.join(part)));
        assert!(homebrew_libraries("/opt/node/bin/node".as_ref()).is_empty());
    }
}
