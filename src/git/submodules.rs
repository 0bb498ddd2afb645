//! Checks out a clone's submodules, from the commits that are lent. It reads no address, and contacts none.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::bee_git::{self, BeeGit};
use super::clone_folder;
use super::command::Git;
use super::lent::Lent;
use super::listing::Listing;
use super::mirror::Mirror;
use super::snapshot;
use crate::base::disk;
use crate::model::records::{Omission, Submodule};

const MOST: usize = 1000;

/// Gives each submodule of `tree` the commit that it points at, unless the bee has work of its own there.
pub fn check_out(mirror: &Mirror, root: &Path, tree: &str) -> Result<()> {
    let Some(lent) = mirror.lent.as_ref().filter(|lent| lent.modules().exists()) else { return Ok(()) };
    let modules = mirror.git.with("GIT_OBJECT_DIRECTORY", lent.modules());
    let (mut pending, mut count) = (vec![(root.to_owned(), tree.to_owned())], 0);
    while let Some((root, tree)) = pending.pop() {
        let submodules = Listing::of(&mirror.git, &tree)?.submodules;
        let given = modules.known(submodules.iter().map(|submodule| &*submodule.commit))?;
        for Submodule { path, commit } in submodules.into_iter().filter(|found| given.contains(&found.commit))
        {
            count += 1;
            ensure!(count <= MOST, "the repository has over {MOST} submodules");
            let folder = root.join(&path);
            if is_plain_folder(&root, &path) && check_out_one(mirror, lent, &folder, &commit)? {
                pending.push((folder, commit));
            }
        }
    }
    Ok(())
}

/// Removes each submodule that `from` has and `to` does not. Git would leave its files, to pass for the bee's.
/// One that holds work of the bee's is moved beside the clone.
pub fn remove_dropped(mirror: &Mirror, root: &Path, from: &str, to: &str) -> Result<()> {
    let (mut dropped, kept) =
        (Listing::of(&mirror.git, from)?.submodules, Listing::of(&mirror.git, to)?.submodules);
    dropped.retain(|old| kept.iter().all(|new| new.path != old.path) && is_plain_folder(root, &old.path));
    for folder in dropped.into_iter().map(|old| root.join(old.path)) {
        if fs::read_dir(&folder)?.next().is_none() || is_untouched(mirror, &folder)? {
            disk::remove_folder(&folder)?;
        } else {
            clone_folder::set_aside(&folder, &mirror.path)?;
        }
    }
    Ok(())
}

fn is_plain_folder(root: &Path, path: &str) -> bool {
    Path::new(path).ancestors().all(|step| bee_git::is_folder(&root.join(step)))
}

/// What a build has left there is no work.
fn is_untouched(mirror: &Mirror, folder: &Path) -> Result<bool> {
    let is_built = |reason| matches!(reason, Omission::Ignored | Omission::Environment | Omission::Cache);
    let changes = snapshot::changes_in_submodule(mirror, folder)?;
    Ok(changes.is_some_and(|changes| changes.iter().all(|change| is_built(change.reason))))
}

/// In place, as `git checkout` would, so that what was built there stays.
fn switch(mirror: &Mirror, folder: &Path, from: &str, to: &str) -> Result<()> {
    remove_dropped(mirror, folder, from, to)?;
    let (index, git_folder) = (mirror.transit.join("submodule-index"), folder.join(".git"));
    let git = mirror.git.with_index(&index).in_work_tree(folder);
    git.text(&["read-tree", from])?;
    git.text(&["read-tree", "--reset", "-u", to])?;
    fs::rename(index, git_folder.join("index"))?;
    disk::write(&git_folder.join("HEAD"), format!("{to}\n").as_bytes(), 0o644)
}

/// Says whether it is now at `commit`.
fn check_out_one(mirror: &Mirror, lent: &Lent, folder: &Path, commit: &str) -> Result<bool> {
    if let Some(head) = BeeGit::read(folder).head.commit {
        if clone_folder::borrow(mirror, &folder.join(".git"), &[lent.modules()]).is_err() {
            return Ok(false);
        }
        let must_move = head != commit && is_untouched(mirror, folder)?;
        if must_move {
            switch(mirror, folder, &head, commit)?;
            copy_shallow(lent, &folder.join(".git"))?;
        }
        return Ok(must_move || head == commit);
    }
    if fs::read_dir(folder)?.next().is_some() {
        return Ok(false);
    }
    // Made apart, so that a job which is cut leaves nothing that could pass for the bee's work.
    let draft = mirror.transit.join("submodule");
    disk::remove_folder(&draft)?;
    fs::create_dir(&draft)?;
    let git_folder = draft.join(".git");
    clone_folder::create(mirror, &git_folder, commit, &[lent.modules()])?;
    copy_shallow(lent, &git_folder)?;
    fs::write(git_folder.join("HEAD"), format!("{commit}\n"))?;
    Git::on(&git_folder).in_work_tree(&draft).text(&["read-tree", "--reset", "-u", commit])?;
    fs::rename(draft, folder)?;
    Ok(true)
}

fn copy_shallow(lent: &Lent, git_folder: &Path) -> Result<()> {
    match lent.shallow().exists() {
        true => disk::write(&git_folder.join("shallow"), &fs::read(lent.shallow())?, 0o644),
        false => Ok(()),
    }
}
