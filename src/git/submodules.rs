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
use crate::model::records::Submodule;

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
            let is_plain = Path::new(&path).ancestors().all(|step| bee_git::is_folder(&root.join(step)));
            if is_plain && check_out_one(mirror, lent, &folder, &commit)? {
                pending.push((folder, commit));
            }
        }
    }
    Ok(())
}

/// Says whether it is now at `commit`.
fn check_out_one(mirror: &Mirror, lent: &Lent, folder: &Path, commit: &str) -> Result<bool> {
    let git_folder = folder.join(".git");
    if BeeGit::read(folder).head.commit.as_deref() == Some(commit) {
        return Ok(clone_folder::borrow(mirror, &git_folder, &[lent.modules()]).is_ok());
    }
    if fs::read_dir(folder)?.next().is_some() {
        if !snapshot::changes_in_submodule(mirror, folder)?.is_some_and(|changes| changes.is_empty()) {
            return Ok(false);
        }
        disk::remove_folder(folder)?;
    }
    // Made apart, so that a job which is cut leaves nothing that could pass for the bee's work.
    let draft = mirror.transit.join("submodule");
    disk::remove_folder(&draft)?;
    fs::create_dir(&draft)?;
    let git_folder = draft.join(".git");
    clone_folder::create(mirror, &git_folder, commit, &[lent.modules()])?;
    if lent.shallow().exists() {
        fs::write(git_folder.join("shallow"), fs::read(lent.shallow())?)?;
    }
    fs::write(git_folder.join("HEAD"), format!("{commit}\n"))?;
    Git::on(&git_folder).in_work_tree(&draft).text(&["read-tree", "--reset", "-u", commit])?;
    fs::rename(draft, folder)?;
    Ok(true)
}
