//! Reads a mission's branches, and puts them in the person's repository.
//! It checks nothing out, forces nothing, and writes no ref that is not named after the mission.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::download::download;
use super::own_git::{git, output};
use crate::client::Client;
use crate::model::ids::MissionId;
use crate::model::mission;
use crate::protocol::{Branch, MissionDetail, MissionShow};

pub fn diff(client: &Client, id: MissionId) -> Result<(Branch, String)> {
    let (_, branch) = branch_of(client, id)?;
    let mut bytes = Vec::new();
    download(client, id, &branch.diff, &mut bytes)?;
    Ok((branch, String::from_utf8_lossy(&bytes).into_owned()))
}

/// Adds the mission's branch to its repository, or moves it forward. It checks nothing out. `tip` is the one that was read.
pub fn take(client: &Client, id: MissionId, tip: Option<&str>) -> Result<String> {
    let (repo, branch) = branch_of(client, id)?;
    ensure!(
        tip.is_none_or(|tip| tip == branch.tip),
        "the branch has moved since its diff was shown; read it again"
    );
    let mut bundle = tempfile::NamedTempFile::new()?;
    download(client, id, &branch.bundle, &mut bundle)?;
    let reference = format!("refs/heads/{}", mission::branch(id));
    let options =
        ["fetch", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-maintenance"];
    output(git(&repo).args(options).arg(bundle.path()).arg(format!("{reference}:{reference}")))
        .with_context(|| format!("cannot put the branch in {}; if {} is checked out there, or has other commits, rename it and try again", repo.display(), branch.name))?;
    Ok(format!("{} is in {}: {}.", branch.name, repo.display(), branch.summary))
}

fn branch_of(client: &Client, id: MissionId) -> Result<(PathBuf, Branch)> {
    let MissionDetail { mission, branch, .. } = client.call(MissionShow { id })?;
    let repo = mission
        .cargo
        .repo
        .with_context(|| format!("mission {id} has no repository; see `opencomb mission export`"))?;
    Ok((
        repo.path.into(),
        branch
            .with_context(|| format!("no cycle of mission {id} has handed in a change; it is {}, and its clone is clones/{id}/work in the ruche", mission.state))?,
    ))
}
