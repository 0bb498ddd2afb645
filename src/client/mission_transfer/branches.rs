//! Reads a mission's branches, and puts them in the person's repository.
//! It checks nothing out, forces nothing, and writes no ref that is not named after the mission.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::download::download;
use super::own_git::{git, output};
use super::prerequisites::bring_what_it_needs;
use crate::client::Client;
use crate::model::ids::MissionId;
use crate::model::mission;
use crate::protocol::{Branch, Delivery, LeftOut, MissionDetail, MissionShow, MissionTaken, Right};

/// Which of a mission's branches to take. With neither field, all of them.
#[derive(Default)]
pub struct Wanted<'a> {
    /// One side branch, by the bee's name for it or by the name that it is taken as.
    pub side: Option<&'a str>,
    /// Only the branch that was read, and only if this is still its last commit.
    pub tip: Option<&'a str>,
    /// The repository to put them in. Otherwise the mission's own, its local project's, or that of the current folder.
    /// Another host never chooses it.
    pub into: Option<&'a Path>,
}

/// Adds branches to the mission's repository, or moves them forward. Gives a line for each.
pub fn take(client: &Client, id: MissionId, wanted: &Wanted) -> Result<String> {
    let detail = client.call(MissionShow { id })?;
    let mut branches: Vec<_> = detail.branch.iter().chain(detail.side_branches()).collect();
    if wanted.side.is_some() || wanted.tip.is_some() || branches.is_empty() {
        branches = vec![find(&detail, wanted.side)?];
    }
    let repo = &destination(client, &detail, wanted.into)?;
    let takes_its_own =
        wanted.side.is_none() || branches.iter().any(|branch| Some(*branch) == detail.branch.as_ref());
    let mut lines = Vec::new();
    for branch in branches {
        ensure!(
            wanted.tip.is_none_or(|tip| tip == branch.tip),
            "the branch has moved since its diff was shown; read it again"
        );
        bring_what_it_needs(client, &detail, branch, repo)?;
        fetch(client, id, branch, repo)?;
        lines.push(format!("{} is in {}: {}.", branch.name, repo.display(), branch.summary));
    }
    if takes_its_own {
        mark_taken(client, &detail)?;
    }
    Ok(lines.join("\n"))
}

/// Tells the supervisor that the work needs no more decision, if this person may decide. Its clone is then cleaned.
pub fn mark_taken(client: &Client, MissionDetail { mission, branch, .. }: &MissionDetail) -> Result<()> {
    if mission.delivery == Some(Delivery::Waiting)
        && client.welcome.role.may(Right::Operate, client.welcome.read_only)
    {
        client
            .call(MissionTaken { id: mission.id, tip: branch.as_ref().map(|branch| branch.tip.clone()) })?;
    }
    Ok(())
}

fn fetch(client: &Client, id: MissionId, branch: &Branch, repo: &Path) -> Result<()> {
    let is_side = |rest: &str| {
        rest.starts_with('-')
            && rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    ensure!(
        branch.name.strip_prefix(&mission::branch(id)).is_some_and(|rest| rest.is_empty() || is_side(rest)),
        "`{}` is not a branch of mission {id}; do not trust this supervisor",
        branch.name
    );
    let mut bundle = tempfile::NamedTempFile::new()?;
    download(client, id, &branch.bundle, &mut bundle)?;
    let options =
        ["fetch", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-maintenance"];
    let refspec = format!("refs/heads/{0}:refs/heads/{0}", branch.name);
    output(git(repo).args(options).arg(bundle.path()).arg(refspec)).map(drop).with_context(|| {
        format!(
            "cannot put the branch in {}; if {} is checked out there, or has other commits, rename it and try again",
            repo.display(),
            branch.name
        )
    })
}

fn destination(client: &Client, detail: &MissionDetail, into: Option<&Path>) -> Result<PathBuf> {
    let local_project =
        detail.address.as_deref().map(Path::new).filter(|path| path.is_absolute() && path.is_dir());
    let own = detail.mission.cargo.repo.as_ref().map(|repo| Path::new(&repo.path));
    if let Some(repo) = into.or(own.or(local_project).filter(|_| client.remote().is_none())) {
        return Ok(repo.to_owned());
    }
    let here = output(git(Path::new(".")).args(["rev-parse", "--show-toplevel"]));
    Ok(here
        .context("run this in your own clone of the project, or name that with --into PATH")?
        .trim_end()
        .into())
}

pub(super) fn find<'a>(detail: &'a MissionDetail, side: Option<&str>) -> Result<&'a Branch> {
    let id = detail.mission.id;
    ensure!(
        detail.mission.cargo.has_clone(),
        "mission {id} has no repository; see `opencomb mission export`"
    );
    ensure!(
        detail.rounds.is_empty(),
        "mission {id} is a schedule; `opencomb mission show {id}` lists its rounds"
    );
    let Some(side) = side else {
        return detail.branch.as_ref().with_context(|| {
            let left_out = match &detail.left_out[..] {
                [] => String::new(),
                list => format!("; left out: {}", LeftOut::in_short(list)),
            };
            format!(
                "no cycle of mission {id} has handed in a change; it is {}, and any clone that it has is clones/{id}/work in the ruche{left_out}",
                detail.mission.state
            )
        });
    };
    let named =
        detail.left_out.iter().find(|entry| entry.path == side).and_then(|entry| entry.branch.as_ref());
    named
        .or_else(|| detail.branch.iter().chain(detail.side_branches()).find(|branch| branch.name == side))
        .with_context(|| {
            format!("mission {id} has no side branch `{side}`; see `opencomb mission show {id}`")
        })
}
