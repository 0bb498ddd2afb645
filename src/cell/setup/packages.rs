//! Finds Node, OpenClaw and the agent CLIs on the host, and installs the pinned version of what is missing.
//! It never uses a copy that another user could replace, and runs no install script but OpenClaw's own.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::Options;
use super::release::{Links, ROOT, fill_once};
use crate::base::disk;
use crate::brain::BrainKind;
use crate::cell::Progress;
use crate::cell::system::{Cmd, OS, Os, SYSTEM_PATH};
use crate::host::{self, Settings};
use crate::model::sceau;

const NODE: &str = "24.16.0";
const OPENCLAW: &str = "2026.9.6";
const CODEX_RUNTIME: &str = "@openclaw/codex@2026.9.5";
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(1800);

pub fn gather(options: &Options, progress: Progress) -> Result<Links> {
    let chosen = Settings::load()?.openclaw;
    let node = match chosen.node.or_else(|| on_host("node").filter(|node| require_node(node).is_ok())) {
        Some(node) => node,
        None => install_node(&options.node_mirror, progress)?,
    };
    require_node(&node)?;
    let entry = match chosen.entry.or_else(|| on_host("openclaw").filter(|entry| is_pinned_openclaw(entry))) {
        Some(entry) => entry.canonicalize().with_context(|| format!("cannot find {}", entry.display()))?,
        None => install_openclaw(&node, progress)?,
    };
    host::root_controls(&entry)?;
    if !has_codex_runtime(&entry) {
        progress("This OpenClaw has no Codex runtime, so only Cells with --base-url can work.");
    }
    let mut links = Links::new();
    links.insert("openclaw".into(), entry.parent().context("OpenClaw has no folder")?.into());
    let agent_clis = || BrainKind::all().filter_map(|brain| Some((brain.name(), brain.cli()?)));
    // The release in use remembers the last choice, even one that was made under an earlier version.
    let bin = Path::new(host::INSTALLED).join("bin");
    let were_left_out = bin.exists() && !agent_clis().any(|(command, _)| bin.join(command).is_symlink());
    let are_wanted = options.agent_clis || !(options.no_agent_clis || were_left_out);
    if !are_wanted && !options.no_agent_clis {
        progress("The agent CLIs are left out, as they were last time; --agent-clis installs them.");
    }
    for (command, cli) in agent_clis().filter(|_| are_wanted) {
        let program = on_host(command)
            .map_or_else(|| install_cli(&node, command, cli.npm_package, cli.version, progress), Ok)?;
        links.insert(format!("bin/{command}"), program);
    }
    links.insert("bin/node".into(), node);
    Ok(links)
}

/// A copy on the caller's `PATH` that only root can change. Ours do not count, or they would never be upgraded.
fn on_host(command: &str) -> Option<PathBuf> {
    let found = which::which_all(command).ok()?.filter(|program| host::root_controls(program).is_ok());
    found.filter_map(|program| program.canonicalize().ok()).find(|program| !program.starts_with(ROOT))
}

fn require_node(node: &Path) -> Result<()> {
    host::root_controls(node)?;
    let version = Cmd::new(node).arg("--version").run()?;
    ensure!(
        suits_openclaw(&version),
        "{} is Node {}; OpenClaw needs 24 from 24.16, or 26.1 and later. \
         `sudo opencomb config set openclaw.node ''` lets setup install it",
        node.display(),
        version.trim()
    );
    Ok(())
}

fn suits_openclaw(node_version: &str) -> bool {
    let numbers: Vec<u32> =
        node_version.trim_start_matches('v').split('.').map_while(|part| part.parse().ok()).collect();
    matches!(numbers[..], [24, (16..), ..] | [26, (1..), ..] | [(27..), ..])
}

fn is_pinned_openclaw(entry: &Path) -> bool {
    let manifest = fs::read(entry.with_file_name("package.json")).unwrap_or_default();
    serde_json::from_slice::<serde_json::Value>(&manifest)
        .is_ok_and(|manifest| manifest["version"] == OPENCLAW)
        && has_codex_runtime(entry)
}

fn has_codex_runtime(entry: &Path) -> bool {
    entry.with_file_name("dist/extensions/codex").is_dir()
}

/// As Node and npm spell it.
fn platform() -> String {
    let system = if OS == Os::MacOs { "darwin" } else { "linux" };
    format!("{system}-{}", ARCH.replace("x86_64", "x64").replace("aarch64", "arm64"))
}

fn package(
    name: &str,
    version: &str,
    progress: Progress,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let folder = Path::new(ROOT).join(format!("packages/{name}-{version}"));
    let announced = |draft: &Path| {
        progress(&format!("Installing {name} {version}."));
        fill(draft)
    };
    fill_once(&folder, announced)
        .with_context(|| format!("cannot install {name} {version}; the programs in use are unchanged"))?;
    Ok(folder)
}

/// A download needs root's own proxy, registry and certificate settings.
fn online(program: impl AsRef<std::ffi::OsStr>) -> Cmd {
    Cmd::new(program).envs(std::env::vars_os()).time_limit(DOWNLOAD_TIMEOUT)
}

fn install_node(mirror: &str, progress: Progress) -> Result<PathBuf> {
    let folder = package("node", NODE, progress, |draft| {
        let name = format!("node-v{NODE}-{}.tar.gz", platform());
        let archive = draft.join(&name);
        let fetch = |file: &str| {
            let url = format!("{}/v{NODE}/{file}", mirror.trim_end_matches('/'));
            online("curl").args(["--fail", "--silent", "--show-error", "--location", "--url", &url])
        };
        let sums = fetch("SHASUMS256.txt").run()?;
        fetch(&name).arg("--output").arg(&archive).run()?;
        let line = format!("{}  {name}", sceau::sha256(fs::read(&archive)?));
        ensure!(sums.lines().any(|listed| listed == line), "{name} does not match its published SHA-256");
        let unpack = Cmd::new("tar").args([
            "--no-same-owner",
            "--no-same-permissions",
            "--strip-components=1",
            "-xzf",
        ]);
        unpack.arg(&archive).arg("-C").arg(draft).run()?;
        Ok(fs::remove_file(archive)?)
    })?;
    Ok(folder.join("bin/node"))
}

fn npm_install(node: &Path, prefix: &Path, arguments: &[&str]) -> Result<()> {
    let beside = node.with_file_name("npm");
    let npm = beside
        .exists()
        .then_some(beside)
        .or_else(|| on_host("npm"))
        .context("this Node has no npm; install it")?;
    let path = format!("{}:{SYSTEM_PATH}", node.parent().unwrap_or(node).display());
    // sudo may keep the caller's HOME, where root's files would break their own npm.
    let cache = tempfile::tempdir()?;
    let install = online(node).env("PATH", path).arg(npm).args([
        "install",
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
    ]);
    install
        .arg("--no-update-notifier")
        .arg("--cache")
        .arg(cache.path())
        .arg("--prefix")
        .arg(prefix)
        .args(arguments)
        .run()
        .map(drop)
}

fn install_openclaw(node: &Path, progress: Progress) -> Result<PathBuf> {
    const INSIDE: &str = "lib/node_modules/openclaw";
    let folder = package("openclaw", OPENCLAW, progress, |draft| {
        let (openclaw, staging) = (draft.join(INSIDE), draft.join("staging"));
        npm_install(node, draft, &["--global", &format!("openclaw@{OPENCLAW}")])?;
        // Until this has run, OpenClaw refuses to start for any user but its owner.
        let finish = Cmd::new(node).arg(openclaw.join("scripts/postinstall-bundled-plugins.mjs"));
        finish.env("HOME", &staging).time_limit(DOWNLOAD_TIMEOUT).run()?;
        // OpenClaw takes the Codex runtime only from its own extensions, which the step above prunes.
        npm_install(node, &staging, &["--legacy-peer-deps", "--install-strategy=shallow", CODEX_RUNTIME])?;
        fs::rename(staging.join("node_modules/@openclaw/codex"), openclaw.join("dist/extensions/codex"))?;
        disk::remove_folder(&staging)
    })?;
    Ok(folder.join(INSIDE).join("openclaw.mjs"))
}

fn install_cli(node: &Path, command: &str, name: &str, version: &str, progress: Progress) -> Result<PathBuf> {
    let folder = package(command, version, progress, |draft| {
        npm_install(node, draft, &[&format!("{name}@{version}")])
    })?;
    // Without its install script, Claude Code's launcher is a stub; the program itself is in its own package.
    let inside =
        if command == "claude" { format!("{name}-{}/claude", platform()) } else { format!(".bin/{command}") };
    let program = folder.join("node_modules").join(inside);
    program
        .canonicalize()
        .with_context(|| format!("{name} has no program for {}; pass --no-agent-clis", platform()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_versions_of_node_that_openclaw_runs_on_are_taken() {
        assert!(["v24.16.0\n", "v24.20.1", "v26.1.0", "v27.0.0"].into_iter().all(suits_openclaw));
        assert!(!["v20.20.2", "v24.15.9", "v25.9.0", "v26.0.0", "", "node"].into_iter().any(suits_openclaw));
    }
}
