//! What a program finds in an enclos on Linux, whichever wall holds it.
//! It mounts nothing itself.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use anyhow::Result;

use super::contrat::{ContratDeLancement, Program, is_system_path};
use super::etc::{self, Tree};
use super::lifeline::ProgramSpec;
use super::run_folders;
use crate::propolis::door_access::DoorAccess;

pub const FOLDER: &str = "/run/opencomb";
pub const HOME: &str = "/home/bee";
pub const WORKSPACE: &str = "/workspace";
pub const OWN: &str = "/opt/opencomb";
pub const OPENCOMB: &str = "/opt/opencomb/opencomb";
const BRAIN: &str = "/opt/brain";
/// The folders that no mount may overlap.
pub const ALL: [&str; 5] = [FOLDER, HOME, WORKSPACE, OWN, BRAIN];

/// Never 0, even for a supervisor that is root: Claude Code refuses it.
pub const USER: &str = "1000";
pub const HOSTNAME: &str = "enclos";
/// Where the door is, in an enclos whose network leads nowhere.
pub const RELAY: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 18802);

/// What packages install outside `/usr`: programs and their data, never settings.
pub(super) const PACKAGED: [&str; 5] =
    ["/opt/google/chrome", "/opt/microsoft/msedge", "/var/lib/gems", "/var/lib/ghc", "/var/lib/texmf"];
/// Where `npm config set --global` keeps logins, for a Node under `/usr`.
const NPM_LOGINS: [&str; 2] = ["/usr/etc/npmrc", "/usr/local/etc/npmrc"];
/// In the launch's folder.
const EMPTY: &str = "empty";
/// For a Git that was built to look elsewhere.
const GIT_SETTINGS: &str = "GIT_CONFIG_SYSTEM";

pub struct Bind {
    pub source: PathBuf,
    pub target: PathBuf,
    pub writable: bool,
}

/// A file or a folder of the host, read-only and at its own path, if this host has it.
pub fn shown(path: &&str) -> Option<Bind> {
    Path::new(path).exists().then(|| Bind { source: path.into(), target: path.into(), writable: false })
}

/// What goes with the host's `/usr`, to be mounted before `binds`. Keep the tree for as long as the enclos runs.
/// `also` are files of the host's `/etc` that the wall itself will mount.
pub fn host_system(contrat: &ContratDeLancement, also: &[PathBuf]) -> Result<(Arc<Tree>, Vec<Bind>)> {
    let mounted = contrat.mounts.iter().map(|mount| &mount.path).chain(also);
    let tree = contrat.etc.tree(&contrat.folder, FOLDER.as_ref(), mounted)?;
    let mut binds = vec![Bind { source: tree.path().into(), target: "/etc".into(), writable: false }];
    let is_private = |path: &Path| {
        contrat.hidden.iter().any(|hidden| hidden.starts_with(path) || path.starts_with(hidden))
    };
    binds.extend(PACKAGED.iter().filter_map(shown).filter(|Bind { source, .. }| {
        !contrat.shows(source) && !is_private(source) && !source.is_symlink() && holds_a_file(source, 3)
    }));
    let logins = NPM_LOGINS.map(PathBuf::from).into_iter();
    binds.extend(
        logins
            .filter(|path| path.is_file() && !path.is_symlink() && !contrat.shows(path))
            .map(|path| emptied(contrat, path)),
    );
    Ok((tree, binds))
}

/// Writes what the binds need in the launch's folder.
pub fn prepare_files(contrat: &ContratDeLancement) -> io::Result<()> {
    fs::write(contrat.folder.join(EMPTY), "")
}

/// Empty, since some tools stop at settings that they may not read.
fn emptied(contrat: &ContratDeLancement, file: PathBuf) -> Bind {
    Bind { source: contrat.folder.join(EMPTY), target: file, writable: false }
}

/// Each mount slows a launch, and packages leave empty folders.
fn holds_a_file(folder: &Path, depth: u8) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
        entry
            .file_type()
            .is_ok_and(|kind| !kind.is_dir() || depth == 0 || holds_a_file(&entry.path(), depth - 1))
    })
}

/// Fits `spec` to an image of the operatrice's, which keeps its own `/etc` and `/var`. Gives the files to lay over them.
pub fn fit_to_image(contrat: &ContratDeLancement, spec: &mut ProgramSpec) -> Result<Vec<Bind>> {
    spec.var_in_memory = run_folders::in_memory(contrat, run_folders::IMAGE_VAR);
    // The image's own settings for Git come after our identity, and so stand.
    let identity = etc::source(FOLDER.as_ref(), etc::GIT_SETTINGS);
    // A pod's volumes belong to root, and Git would refuse a repository at the top of one.
    let both = format!(
        "[safe]\n\tdirectory = {WORKSPACE}\n[include]\n\tpath = {}\n\tpath = /etc/gitconfig\n",
        identity.display()
    );
    fs::write(contrat.folder.join(etc::GIT_SETTINGS), both)?;
    if let Some((_, value)) = spec.environment.iter_mut().find(|(name, _)| name == GIT_SETTINGS) {
        *value = format!("{FOLDER}/{}", etc::GIT_SETTINGS);
    }
    for (name, content) in etc::ESSENTIAL {
        if !etc::source(&contrat.folder, name).exists() {
            etc::put(&contrat.folder, name, content)?;
        }
    }
    let names =
        etc::own_files(&contrat.folder)?.into_iter().filter(|name| name != Path::new(etc::GIT_SETTINGS));
    let bind = |name: PathBuf| Bind {
        source: etc::source(&contrat.folder, &name),
        target: Path::new("/etc").join(name),
        writable: false,
    };
    Ok(names.map(bind).filter(|bind| !contrat.shows(&bind.target)).collect())
}

/// All that the contract lends, outer folders first.
pub fn binds(contrat: &ContratDeLancement) -> Vec<Bind> {
    let bind = |source: &Path, target: &Path, writable| Bind {
        source: source.into(),
        target: target.into(),
        writable,
    };
    let mut binds: Vec<Bind> =
        contrat.mounts.iter().map(|mount| bind(&mount.path, &mount.path, mount.writable)).collect();
    binds.extend(contrat.withheld().map(|file| emptied(contrat, file)));
    binds.sort_by(|one, other| one.target.cmp(&other.target));
    binds.dedup_by(|one, other| one.target == other.target);
    binds.extend([
        bind(&contrat.home, HOME.as_ref(), true),
        bind(&contrat.workspace, WORKSPACE.as_ref(), true),
        bind(&contrat.folder, FOLDER.as_ref(), false),
        bind(&contrat.opencomb, OPENCOMB.as_ref(), false),
    ]);
    if let Program::Lent(path) = &contrat.program {
        binds.push(bind(path, &program(&contrat.program), false));
    }
    binds
}

/// The hidden paths that would show, because they lie under the host's system folders.
pub fn masked(contrat: &ContratDeLancement) -> impl Iterator<Item = &PathBuf> {
    contrat
        .hidden
        .iter()
        .filter(|path| is_system_path(path) && path.components().count() > 2 && path.exists())
}

/// The contract's program, at the paths of this file.
pub fn program_spec(contrat: &ContratDeLancement, door: Option<&DoorAccess>) -> ProgramSpec {
    // Gems would otherwise go under `/var`, and be lost with it.
    let defaults = [
        ("USER", "bee"),
        ("LOGNAME", "bee"),
        (GIT_SETTINGS, "/etc/gitconfig"),
        ("GEM_HOME", "/home/bee/.gem"),
    ];
    let mut environment = Vec::from(defaults.map(|(name, value)| (name.to_owned(), value.to_owned())));
    environment.extend(contrat.environment(HOME.as_ref(), WORKSPACE.as_ref(), door));
    ProgramSpec {
        var_in_memory: run_folders::in_memory(contrat, run_folders::VAR),
        ..ProgramSpec::new(contrat, program(&contrat.program), environment)
    }
}

fn program(program: &Program) -> PathBuf {
    match program {
        Program::Inside(path) => path.clone(),
        Program::Lent(path) => Path::new(BRAIN).join(path.file_name().unwrap_or_default()),
    }
}
