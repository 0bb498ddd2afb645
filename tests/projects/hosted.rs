//! A rig whose `app` is a private repository of the suite's one Gitea, and whose people have `git-lfs`.

use std::ops::Deref;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value;

use crate::rig::Rig;
use crate::support::gitea::{Gitea, OWNER};
use crate::support::{Outcome, Ruche, tool};

/// It ends with the suite's namespaces.
pub static GITEA: LazyLock<Gitea> = LazyLock::new(Gitea::start);
/// A token that can fetch, and cannot push.
pub static READ_ONLY: LazyLock<String> = LazyLock::new(|| GITEA.token_with("read:repository"));

pub struct Hosted {
    pub rig: Rig,
    pub name: String,
    pub address: String,
}

/// With no project. Only the supervisor has these variables.
pub fn rig_with_lfs(variables: &[(&'static str, String)]) -> Rig {
    let mut ruche = Ruche::new();
    // Last, because that folder has a Git of its own.
    ruche.variables.push(("PATH", format!("/usr/sbin:/usr/bin:/bin:{}", tool("gitea-1.25.5/bin").display())));
    ruche.variables.extend_from_slice(variables);
    ruche.serve();
    ruche.variables.truncate(1);
    let rig = Rig::without_project(ruche);
    rig.shell("git lfs install --skip-repo; cd app; git lfs update");
    rig
}

/// Gives the name and the address of a new, empty one.
pub fn new_repository() -> (String, String) {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let name = format!("repo{}", COUNT.fetch_add(1, Ordering::Relaxed));
    let address = GITEA.create_repository(&name);
    (name, address)
}

impl Hosted {
    pub fn new(flags: &str) -> Self {
        let hosted = Self::without_project(&[]);
        hosted.add(flags);
        hosted
    }

    /// The token is the secret `forge`.
    pub fn without_project(variables: &[(&'static str, String)]) -> Self {
        let (rig, (name, address)) = (rig_with_lfs(variables), new_repository());
        rig.set_secret("forge", &GITEA.token);
        let own = GITEA.with_token(&address);
        rig.shell(&format!("cd app; git remote set-url origin {own}; git push -q origin main"));
        Self { rig, name, address }
    }

    #[track_caller]
    pub fn add(&self, flags: &str) {
        self.run(&format!("project add app {} --key forge --forge gitea {flags}", self.address)).ok();
    }

    /// `path` follows the repository's own.
    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: Value) -> Value {
        GITEA.api(method, &format!("/repos/{OWNER}/{}{path}", self.name), body)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.api("GET", path, Value::Null)
    }

    /// The names of the forge's branches, one a line.
    pub fn branches(&self) -> String {
        self.shell("git -C app ls-remote --heads origin | sed 's,.*refs/heads/,,'")
    }
}

impl Deref for Hosted {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}
