//! What a program finds in an enclos on Linux, whichever wall holds it.
//! It mounts nothing itself.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use super::contrat::{ContratDeLancement, Program, is_system_path};
use super::lifeline::ProgramSpec;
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

/// What programs need of `/etc`. None of it names a person.
const SHARED_ETC: [&str; 12] = [
    "/etc/alternatives",
    "/etc/ca-certificates",
    "/etc/crypto-policies",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/os-release",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/etc/protocols",
    "/etc/services",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
];
const OWN_ETC: [(&str, &str); 4] = [
    ("passwd", "bee:x:1000:1000:bee:/home/bee:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n"),
    ("group", "bee:x:1000:\nnogroup:x:65534:\n"),
    ("hosts", "127.0.0.1 localhost enclos\n::1 localhost\n"),
    ("resolv.conf", "nameserver 127.0.0.1\n"),
];

pub struct Bind {
    pub source: PathBuf,
    pub target: PathBuf,
    pub writable: bool,
}

/// A file or a folder of the host, read-only and at its own path, if this host has it.
pub fn shown(path: &&str) -> Option<Bind> {
    Path::new(path).exists().then(|| Bind { source: path.into(), target: path.into(), writable: false })
}

/// Less what the contract's own mounts show already.
pub fn shared_etc(contrat: &ContratDeLancement) -> impl Iterator<Item = Bind> {
    let lent = |bind: &Bind| contrat.mounts.iter().any(|mount| bind.target.starts_with(&mount.path));
    SHARED_ETC.iter().filter_map(shown).filter(move |bind| !lent(bind))
}

/// Writes the files that `binds` puts in `/etc`.
pub fn write_etc(folder: &Path) -> io::Result<()> {
    OWN_ETC.iter().try_for_each(|(name, content)| fs::write(folder.join(name), content))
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
    binds.sort_by(|one, other| one.target.cmp(&other.target));
    binds.extend(
        OWN_ETC.map(|(name, _)| bind(&contrat.folder.join(name), &Path::new("/etc").join(name), false)),
    );
    // The operatrice's own mount of one of those stands.
    let mut seen = HashSet::new();
    binds.retain(|bind| seen.insert(bind.target.clone()));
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
    let environment = contrat.environment(HOME.as_ref(), WORKSPACE.as_ref(), door);
    ProgramSpec::new(contrat, program(&contrat.program), environment)
}

fn program(program: &Program) -> PathBuf {
    match program {
        Program::Inside(path) => path.clone(),
        Program::Lent(path) => Path::new(BRAIN).join(path.file_name().unwrap_or_default()),
    }
}
