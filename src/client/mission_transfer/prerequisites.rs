//! Gives a person's repository all that a branch points at, before the branch: its base, and its LFS content.

use std::io::{Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::download::download;
use super::own_git::{git, output};
use crate::base::text;
use crate::client::Client;
use crate::git::{in_short, lfs};
use crate::model::ids::MissionId;
use crate::model::mission::{check_path, is_commit};
use crate::protocol::{Branch, MissionDetail, MissionHistory, PIECE, Submodule};

/// Refuses a branch that points at something which cannot be brought.
pub fn bring_what_it_needs(
    client: &Client,
    detail: &MissionDetail,
    Branch { notable, .. }: &Branch,
    repo: &Path,
) -> Result<()> {
    let id = detail.mission.id;
    let missing = in_short(&notable.lfs_missing);
    ensure!(
        missing.is_empty(),
        "its branch points at LFS content that was not handed in: {missing}; rework it"
    );
    for Submodule { path, commit } in &notable.moved_submodules {
        let is_here =
            check_path(path).is_ok() && [&repo.join(path), repo].iter().any(|repo| has_commit(repo, commit));
        ensure!(
            is_here,
            "its branch points the submodule {path} at {}, which {} does not have; fetch that commit there first, from \
             its own remote or from {}",
            text::commit(commit),
            repo.join(path).display(),
            detail.kept_in.join(path).display()
        );
    }
    if detail.mission.base.as_ref().is_some_and(|base| !has_commit(repo, base)) {
        bring_history(client, id, repo)?;
    }
    if notable.lfs.is_empty() {
        return Ok(());
    }
    let git_folder = output(git(repo).args(["rev-parse", "--path-format=absolute", "--git-common-dir"]))?;
    for sha256 in &notable.lfs {
        let mut content = tempfile::tempfile()?;
        download(client, id, sha256, &mut content)?;
        content.rewind()?;
        lfs::store(git_folder.trim_end().as_ref(), content)?;
    }
    Ok(())
}

fn has_commit(repo: &Path, commit: &str) -> bool {
    is_commit(commit) && output(git(repo).args(["cat-file", "-e", &format!("{commit}^{{commit}}")])).is_ok()
}

fn bring_history(client: &Client, id: MissionId, repo: &Path) -> Result<()> {
    let latest = [
        "for-each-ref",
        "--count=200",
        "--sort=-committerdate",
        "--format=%(objectname)",
        "refs/heads",
        "refs/remotes",
    ];
    let have = output(git(repo).args(latest))
        .with_context(|| format!("{} must be a Git repository", repo.display()))?;
    let (have, channel, mut pack) =
        (have.lines().map(str::to_owned).collect::<Vec<_>>(), client.channel()?, tempfile::tempfile()?);
    for offset in (0..).step_by(PIECE) {
        let piece =
            BASE64_STANDARD.decode(channel.call(MissionHistory { id, have: have.clone(), offset })?)?;
        pack.write_all(&piece)?;
        if piece.len() < PIECE {
            break;
        }
    }
    pack.rewind()?;
    output(git(repo).args(["index-pack", "--stdin"]).stdin(pack)).map(drop)
}
