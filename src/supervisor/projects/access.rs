//! All that a task needs to reach one project: its sealed record, its mirror and its token.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use zeroize::Zeroizing;

use crate::git::forge::{self, Forge};
use crate::git::project::{Login, ProjectMirror, Source};
use crate::model::ids::ProjectId;
use crate::model::mission::ProjectTerms;
use crate::model::project::Address;
use crate::protocol::{Project, ProjectSettings};
use crate::ruche::Ruche;

#[derive(Clone)]
pub struct Access {
    pub project: Project,
    mirror: PathBuf,
    /// Or why it cannot be contacted. What is in its mirror can be used all the same.
    source: Result<Source, String>,
}

impl Access {
    /// Fails if the project's seal does not hold.
    pub fn of(ruche: &Ruche, id: ProjectId) -> Result<Self> {
        let project = ruche.projects().verified(id)?;
        let source = match ruche.projects().is_removed(id)? {
            true => Err(format!("the project {} was removed", project.name)),
            false => source_of(ruche, &project.settings).map_err(|error| format!("{error:#}")),
        };
        Ok(Self { mirror: ruche.layout.mirror(id), project, source })
    }

    pub fn source(&self) -> Result<&Source> {
        self.source.as_ref().map_err(|reason| anyhow!("{reason}"))
    }

    /// With a cancellation or a listener of the caller's.
    pub fn with_source(self, change: impl FnOnce(Source) -> Source) -> Self {
        Self { source: self.source.map(change), ..self }
    }

    /// Waits for its lock.
    pub fn mirror(&self) -> Result<ProjectMirror> {
        ProjectMirror::open(&self.mirror)
    }

    pub fn branch(&self) -> &str {
        &self.project.settings.branch
    }

    /// An approval covers one branch.
    pub fn require_branch_of(&self, terms: &ProjectTerms) -> Result<()> {
        let (name, now, then) = (&self.project.name, self.branch(), &terms.branch);
        ensure!(
            now == then,
            "it was approved for the branch {then}, and the project {name} now uses {now}; set that back, or propose it again"
        );
        Ok(())
    }

    pub fn forge(&self) -> Result<Forge> {
        let (name, ProjectSettings { address, forge, forge_api, .. }) =
            (&self.project.name, &self.project.settings);
        let kind = forge.with_context(|| {
            format!("the project {name} has no forge; name it with `opencomb project set {name} --forge github|gitlab|gitea`")
        })?;
        let login = self.source()?.login.as_ref().with_context(|| {
            format!("the project {name} has no token for its forge; name one with `opencomb project set {name} --key SECRET`")
        })?;
        Forge::new(kind, address, forge_api.as_deref(), login.token.clone())
    }
}

pub fn source_of(ruche: &Ruche, settings: &ProjectSettings) -> Result<Source> {
    let address: Address = settings.address.parse()?;
    let login = |key: &String| {
        let token = Zeroizing::new(str::from_utf8(&ruche.secrets().get(key)?)?.to_owned());
        let origin = address.web_origin().map(str::to_owned);
        anyhow::Ok(Login { key: key.clone(), user: forge::git_user(settings.forge), token, origin })
    };
    let mounts = ruche.bees().list()?.into_iter().flat_map(|bee| bee.settings.walls.mounts);
    let writable = mounts.filter(|mount| mount.writable).map(|mount| mount.path);
    Ok(Source {
        login: settings.key.as_ref().map(login).transpose()?,
        listed: [&settings.address]
            .into_iter()
            .chain(&settings.fetch_from)
            .map(|listed| listed.parse())
            .collect::<Result<_>>()?,
        off_limits: writable.chain([ruche.layout.root.clone()]).collect(),
        ..Source::at(address)
    })
}
