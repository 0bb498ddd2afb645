//! Where each thing lives in a ruche.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::store::Store;
use crate::base::disk;
use crate::base::name::Name;
use crate::model::ids::{MissionId, ProjectId};
use crate::model::records::LogId;
use crate::model::sceau::{Kind, Subject};

#[derive(Clone, Debug)]
pub struct Layout {
    /// With its links resolved.
    pub root: PathBuf,
}

impl Layout {
    /// Beside the control socket, a link to the ruche that it serves. A copy of that ruche leads to the same socket.
    pub const LINK_BACK: &str = "ruche";

    pub fn at(root: &Path) -> Result<Self> {
        Ok(Self { root: root.canonicalize().with_context(|| format!("cannot open {}", root.display()))? })
    }

    /// A ruche that already exists.
    pub fn find(root: &Path) -> Result<Self> {
        let exists = root.join("opencomb.toml").try_exists();
        let exists =
            exists.with_context(|| format!("only its owner can open the ruche {}", root.display()))?;
        ensure!(
            exists,
            "there is no ruche at {}; make one with `opencomb init`, or pass --ruche DIR",
            root.display()
        );
        Self::at(root)
    }

    pub fn owner(&self) -> Result<u32> {
        Ok(self.root.metadata()?.uid())
    }

    pub fn config(&self) -> PathBuf {
        self.root.join("opencomb.toml")
    }

    /// `HTTPS_PROXY` and its kin, for a supervisor that is not started from a shell.
    pub fn proxy_variables(&self) -> PathBuf {
        self.root.join("proxy.env")
    }

    pub fn lock(&self) -> PathBuf {
        self.root.join("supervisor.lock")
    }

    /// A link to the socket, which lives in a folder with a shorter path.
    pub fn socket_link(&self) -> PathBuf {
        self.root.join("control.sock")
    }

    pub fn traces(&self) -> PathBuf {
        self.root.join("supervisor.log")
    }

    pub fn home(&self, bee: &Name) -> PathBuf {
        self.root.join(".home").join(&**bee)
    }

    pub fn workspace(&self, bee: &Name) -> PathBuf {
        self.root.join("workspaces").join(&**bee)
    }

    /// What counts against a bee's disk limit while it works on this mission.
    pub fn bees_folders(&self, bee: &Name, mission: Option<MissionId>) -> Vec<PathBuf> {
        [self.home(bee), self.workspace(bee)].into_iter().chain(mission.map(|id| self.clones(id))).collect()
    }

    pub fn log(&self, log: &LogId) -> PathBuf {
        self.root.join(format!("logs/{}.log", log.file_stem()))
    }

    /// Whose a file of `logs()` is.
    pub(super) fn log_named(name: &str) -> Option<LogId> {
        let (kind, id) = name.trim_end_matches(".old").strip_suffix(".log")?.split_once('-')?;
        match kind {
            "cycle" => id.parse().ok().map(LogId::Cycle),
            "check" => id.parse().ok().map(LogId::Check),
            "summariser" => id.parse().ok().map(LogId::Summariser),
            "swarmlet" => id.parse().ok().map(LogId::Swarmlet),
            "gateway" => id.parse().ok().map(LogId::Gateway),
            _ => None,
        }
    }

    pub(super) fn logs(&self) -> PathBuf {
        self.root.join("logs")
    }

    pub(super) fn reserve(&self) -> PathBuf {
        self.root.join("reserve")
    }

    pub fn store(&self, mission: MissionId) -> Store {
        Store(self.root.join(format!("missions/{mission}/files")))
    }

    /// What the bee's working folder held before a cycle that has yet to be handed in.
    pub fn survey(&self, mission: MissionId) -> PathBuf {
        self.root.join(format!("missions/{mission}/survey"))
    }

    pub(super) fn last_review(&self, mission: MissionId) -> PathBuf {
        self.root.join(format!("missions/{mission}/reviewed"))
    }

    pub fn clones(&self, mission: MissionId) -> PathBuf {
        self.root.join(format!("clones/{mission}"))
    }

    /// A new place for folders that are out of use, and may hold somebody's work.
    pub fn removed(&self, name: &str) -> PathBuf {
        self.root.join(format!("removed/{name}-{}", jiff::Timestamp::now().as_millisecond()))
    }

    pub fn mirror(&self, project: ProjectId) -> PathBuf {
        self.root.join(format!("mirrors/{project}"))
    }

    /// What a mission's clone borrows. It can be made again, like `shared_packs`.
    pub fn lent(&self, mission: MissionId) -> PathBuf {
        self.root.join(format!("lent/mission-{mission}"))
    }

    pub fn shared_packs(&self, project: ProjectId) -> PathBuf {
        self.root.join(format!("lent/project-{project}"))
    }

    /// For each project, the HOME that the checks of this bee's work start from.
    pub fn check_caches(&self, bee: &Name) -> PathBuf {
        self.root.join("caches").join(&**bee)
    }

    pub fn check_cache(&self, bee: &Name, project: ProjectId) -> PathBuf {
        self.check_caches(bee).join(project.to_string())
    }

    /// Checkouts that are being checked, and folders on their way in or out. A supervisor empties it as it starts.
    pub fn scratch(&self) -> PathBuf {
        self.root.join("scratch")
    }

    /// A new folder there, which the caller removes.
    pub fn scratch_folder(&self) -> Result<PathBuf> {
        disk::private_folder(&self.scratch())?;
        Ok(tempfile::Builder::new().prefix("").tempdir_in(self.scratch())?.keep())
    }

    /// A record of each pod that has yet to be removed.
    pub fn pods(&self) -> PathBuf {
        self.root.join("pods")
    }

    pub fn uploads(&self) -> PathBuf {
        self.root.join("uploads")
    }

    pub fn workflows(&self) -> PathBuf {
        self.root.join("workflows")
    }

    pub(super) fn database(&self) -> PathBuf {
        self.root.join("ruche.db")
    }

    /// It can be made again.
    pub(super) fn search_index(&self) -> PathBuf {
        self.root.join("search.db")
    }

    pub(super) fn allowed_signers(&self) -> PathBuf {
        self.root.join("allowed_signers")
    }

    pub(super) fn horizons(&self, bee: &str) -> PathBuf {
        self.root.join("horizons").join(bee)
    }

    /// A file's name alone says which document it is, so a renamed one shows wherever it is checked.
    pub(super) fn document(&self, subject: &Subject) -> PathBuf {
        let Subject { kind, id, revision, .. } = subject;
        let (folder, extension) = match kind {
            Kind::Mission => (self.root.join("missions").join(id), "md"),
            Kind::Approval | Kind::Adoption | Kind::PlanApproval => {
                (self.root.join("missions").join(id), "toml")
            }
            Kind::Plan => (self.root.join("missions").join(id), "json"),
            Kind::Horizon => (self.horizons(id), "json"),
            Kind::Carnet => (self.horizons(id), "md"),
            Kind::Swarmlet => (self.root.join("swarmlets").join(id), "py"),
            Kind::Terms => (self.root.join("swarmlets").join(id), "json"),
            Kind::Output => (self.root.join("outputs"), "json"),
            Kind::Phare => (self.root.join("phares"), "md"),
            Kind::Project => (self.root.join("projects"), "json"),
            Kind::Workflow => (self.workflows(), "json"),
            Kind::Evidence => (self.root.join("evidence"), "json"),
        };
        folder.join(format!("{kind}-{id}-r{revision}.{extension}"))
    }
}
