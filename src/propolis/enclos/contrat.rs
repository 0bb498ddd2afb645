//! All that a confined program gets, and what must come back.
//! What is not written here, it does not have.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::etc::EtcTrees;
use super::toolchain::{self, Toolchain};
use crate::propolis::door_access::DoorAccess;

/// In /usr/bin, Apple's `git`, `make` and `python3` are shims that may look for Xcode, which no wall shows.
pub const PATH: &str = if cfg!(target_os = "macos") {
    "/Library/Developer/CommandLineTools/usr/bin:/usr/bin:/bin:/usr/local/bin"
} else {
    "/usr/bin:/bin:/usr/local/bin"
};
/// Each is on every host of its kind.
const LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };
/// The host's programs and libraries, which every enclos can read.
pub(super) const SYSTEM: [&str; 6] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];

pub fn is_system_path(path: &Path) -> bool {
    SYSTEM.iter().any(|root| path.starts_with(root))
}

/// The variables that every enclos gets from us, and that no setting may replace.
pub fn is_reserved(name: &str) -> bool {
    ["HOME", "PATH", "PWD", "TERM", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].contains(&&*name.to_uppercase())
}

/// PATH, with each toolchain's programs in front.
pub fn search_path(tools: &[PathBuf]) -> String {
    let programs = tools.iter().flat_map(|tool| Toolchain::at(tool).programs);
    programs.map(|folder| format!("{}:", folder.display())).collect::<String>() + PATH
}

/// A file or a folder of the host, shown at the same path.
#[derive(Clone, Debug)]
pub struct Mount {
    pub path: PathBuf,
    pub writable: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    pub memory_mib: u32,
    pub processes: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Program {
    /// A name or a path, as seen from inside.
    Inside(PathBuf),
    /// A file of the host, with its links resolved. That one file is lent, read-only.
    Lent(PathBuf),
}

/// A folder that the program can write, and that outlasts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Folder {
    Home,
    Workspace,
}

#[derive(Clone, Debug)]
pub struct ContratDeLancement {
    pub program: Program,
    pub args: Vec<String>,
    /// What the brain needs, beyond the variables that every enclos has.
    pub variables: Vec<(String, String)>,
    pub home: PathBuf,
    pub workspace: PathBuf,
    /// This launch's own folder, read-only inside: the door's socket, and any instructions.
    pub folder: PathBuf,
    pub mounts: Vec<Mount>,
    /// The toolchains that go on PATH. Their parts are among the mounts.
    pub tools: Vec<PathBuf>,
    /// The operatrice's variables, which replace the defaults and give way to all others.
    pub settings: Vec<(String, String)>,
    pub limits: Limits,
    /// Paths that must stay out of view even when they lie under a system folder.
    pub hidden: Vec<PathBuf>,
    /// OpenComb's own binary, which runs the entry and the guardian.
    pub opencomb: PathBuf,
    /// Where a wall gets its `/etc`, which launches share.
    pub etc: Arc<EtcTrees>,
    /// What must come back after any ending. A wall that copies brings back nothing else.
    pub returns: Vec<Folder>,
    /// The program is asked to stop with SIGINT, in the place of SIGTERM.
    pub stops_on_interrupt: bool,
    /// The program may make terminals of its own. On Linux, any program may.
    pub makes_terminals: bool,
    /// A wall that copies shows it the files of a cycle in flight, and keeps its changes even if she leaves.
    pub is_by_a_person: bool,
    /// On macOS, the one domain of preferences that it may read, beside the global one.
    pub mac_preferences: Option<&'static str>,
}

impl ContratDeLancement {
    pub(super) fn path(&self, folder: Folder) -> &Path {
        match folder {
            Folder::Home => &self.home,
            Folder::Workspace => &self.workspace,
        }
    }

    /// Whether one of its mounts holds `path`.
    pub(super) fn shows(&self, path: &Path) -> bool {
        self.mounts.iter().any(|mount| path.starts_with(&mount.path))
    }

    /// The files that hold a toolchain's logins and that would be in view, but for those lent by name.
    pub(super) fn withheld(&self) -> impl Iterator<Item = PathBuf> {
        let logins = self.tools.iter().flat_map(|tool| toolchain::logins(tool));
        let in_view = logins.filter(|path| self.shows(path) || is_system_path(path));
        in_view.filter(|path| self.mounts.iter().all(|mount| mount.path != *path))
    }

    /// `home` and `workspace` are as seen from inside. Of two variables with one name, the later counts.
    pub fn environment(
        &self,
        home: &Path,
        workspace: &Path,
        door: Option<&DoorAccess>,
    ) -> Vec<(String, String)> {
        let mut environment = vec![("LANG".to_owned(), LOCALE.to_owned())];
        environment.extend(self.tools.iter().flat_map(|tool| Toolchain::at(tool).variables));
        environment.extend(self.settings.iter().cloned());
        environment.extend([
            ("HOME".to_owned(), home.display().to_string()),
            ("PATH".to_owned(), search_path(&self.tools)),
            ("PWD".to_owned(), workspace.display().to_string()),
            ("TERM".to_owned(), "dumb".to_owned()),
        ]);
        environment.extend(door.into_iter().flat_map(DoorAccess::proxy_variables));
        environment.extend(self.variables.iter().cloned());
        environment
    }

    #[cfg(test)]
    pub fn example() -> Self {
        Self {
            program: Program::Lent("/srv/tools/claude".into()),
            args: vec!["-p".into()],
            variables: Vec::new(),
            home: "/srv/ruche/.home/scribe".into(),
            workspace: "/srv/ruche/workspaces/\"scribe\")".into(),
            folder: "/tmp/run/7".into(),
            mounts: vec![
                Mount { path: "/srv/node".into(), writable: false },
                Mount { path: "/srv/out".into(), writable: true },
            ],
            tools: vec!["/srv/node".into()],
            settings: Vec::new(),
            limits: Limits { memory_mib: 64, processes: 32 },
            hidden: vec!["/srv/ruche".into(), "/usr/share".into()],
            opencomb: "/srv/tools/opencomb".into(),
            etc: EtcTrees::new("/tmp/run".into()),
            returns: vec![Folder::Home, Folder::Workspace],
            stops_on_interrupt: false,
            makes_terminals: false,
            is_by_a_person: false,
            mac_preferences: None,
        }
    }
}
