//! Finds the work that a bee left off its mission's branch: other branches, stashes, detached commits and worktrees.
//! Each stays as the bee made it, on a branch of its own; none is merged.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;

use super::bee_git::{BeeGit, Worktree};
use super::mirror::{Line, Mirror};
use super::snapshot::{self, WorkTree};
use super::walk::Paths;
use crate::model::records::{LeftOut, Omission};

/// The name of work that was handed in, once the bee has gone back to the base.
pub const WITHDRAWN: &str = "withdrawn";
const LONGEST_NAME: usize = 60;

pub struct Side {
    /// The bee's name for it.
    pub label: String,
    pub line: Line,
}

impl Side {
    pub fn at(mirror: &Mirror, label: &str, commit: &str) -> Result<Self> {
        Ok(Self {
            label: label.to_owned(),
            line: Line { parent: commit.to_owned(), tree: mirror.tree(commit)? },
        })
    }

    /// Whether `main` has all of it already: as its own commits, or after a squash or a cherry-pick.
    pub fn is_in(&self, mirror: &Mirror, main: &Line) -> Result<bool> {
        match mirror.fork(&self.line.parent, &main.parent)? {
            Some(fork) => mirror.has_changes(&main.tree, &fork, &self.line.tree),
            None => Ok(self.line.tree == main.tree),
        }
    }

    /// The branch that it is taken as: plain ASCII, and none of those in `taken`, even on a disk that ignores case.
    pub fn branch_name(&self, mission_branch: &str, taken: &mut HashSet<String>) -> String {
        let label = if self.label == mission_branch { "branch" } else { &self.label };
        let plain = label
            .chars()
            .map(|letter| if letter.is_ascii_alphanumeric() || letter == '_' { letter } else { '-' });
        let mut name = format!("{mission_branch}-{}", plain.take(LONGEST_NAME).collect::<String>());
        while !taken.insert(name.to_lowercase()) {
            name.push('_');
        }
        name
    }
}

/// All the lines of work in a bee's repository but HEAD's. `readable` are the commits that the mirror has of them.
pub fn find(
    mirror: &Mirror,
    work: &Path,
    bee: &BeeGit,
    readable: &HashSet<String>,
    left_out: &mut Vec<LeftOut>,
) -> Result<Vec<Side>> {
    let mut sides = Vec::new();
    let mut seen: HashSet<&str> = bee.head.commit.iter().chain([&mirror.base]).map(String::as_str).collect();
    for worktree in &bee.worktrees {
        if worktree.inside.is_none() {
            left_out.push(LeftOut::folder(worktree.path.as_os_str().as_bytes(), Omission::Worktree));
        }
        let commit = worktree.head.commit.as_deref().filter(|commit| readable.contains(*commit));
        seen.extend(commit);
        sides.push(of_worktree(mirror, work, worktree, commit.unwrap_or(&mirror.base), left_out)?);
    }
    let branches = bee.branches.iter().map(|(name, commit)| (name.clone(), commit));
    let abandoned = bee.abandoned.iter().map(|commit| (label("detached", commit), commit));
    for (label, commit) in branches.chain(abandoned) {
        if !seen.insert(commit) {
            continue;
        }
        match readable.contains(commit) {
            true => sides.push(Side::at(mirror, &label, commit)?),
            false => left_out
                .push(LeftOut::new(format!("the commits of {label}").as_bytes(), Omission::Unreadable)),
        }
    }
    for stash in bee.stashes.iter().chain(&bee.autostashes) {
        match readable.contains(stash) {
            true => sides.push(of_stash(mirror, stash)?),
            false => left_out.push(LeftOut::new(label("stash", stash).as_bytes(), Omission::Unreadable)),
        }
    }
    Ok(sides)
}

pub fn label(kind: &str, commit: &str) -> String {
    format!("{kind}-{}", &commit[..7])
}

fn of_worktree(
    mirror: &Mirror,
    work: &Path,
    worktree: &Worktree,
    commit: &str,
    left_out: &mut Vec<LeftOut>,
) -> Result<Side> {
    let label = worktree.head.branch.clone().unwrap_or_else(|| format!("worktree-{}", worktree.name));
    let Some(inside) = &worktree.inside else { return Side::at(mirror, &label, commit) };
    let snapshot = snapshot::take(
        mirror,
        &WorkTree {
            root: &work.join(inside),
            start: commit,
            index: &mirror.transit.join(format!("worktree-{}-index", worktree.name)),
            bees_index: Some(&worktree.git_folder.join("index")),
            other_worktrees: &Paths::new(),
        },
    )?;
    for entry in snapshot.left_out {
        left_out.push(LeftOut::new(inside.join(entry.path).as_os_str().as_bytes(), entry.reason));
    }
    Ok(Side { label, line: Line { parent: commit.to_owned(), tree: snapshot.tree } })
}

/// A stash follows the commit that it was made on, and keeps untracked files in a third parent.
fn of_stash(mirror: &Mirror, stash: &str) -> Result<Side> {
    let parents = mirror.git.text(&["rev-parse", &format!("{stash}^@")])?;
    let parents: Vec<_> = parents.lines().collect();
    let tree = match parents.get(2) {
        Some(untracked) => mirror.overlay(stash, &mirror.git.text(&["mktree"])?, untracked)?,
        None => mirror.tree(stash)?,
    };
    let parent = parents.first().copied().unwrap_or(stash).to_owned();
    Ok(Side { label: label("stash", stash), line: Line { parent, tree } })
}
