//! Decides what a mission's branch is to hold, whatever state the bee left its clone in.
//! It writes only in the mirror, and the same clone always gives the same branches.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

use super::bee_git::{self, BeeGit};
use super::job::Report;
use super::mirror::{Line, Mirror, Unsafe};
use super::sides::{self, Side, WITHDRAWN};
use super::snapshot::{self, WorkTree};
use super::walk::Paths;
use crate::model::records::{LeftOut, Omission};

/// Any more are named, and stay in the clone.
const MOST_SIDES: usize = 20;

pub struct Gathered {
    pub bee: BeeGit,
    /// Whether the bee's `.git` is still the one that we made, with all its commits readable.
    pub is_sound: bool,
    /// The working tree as it was found. The mirror's index holds it.
    pub tree: String,
    /// The base, while the bee has changed nothing.
    pub tip: String,
    pub sides: Vec<SideBranch>,
    left_out: Vec<LeftOut>,
    refusal: Option<String>,
}

pub struct SideBranch {
    pub label: String,
    pub name: String,
    pub tip: String,
}

pub fn gather(mirror: &Mirror, work: &Path) -> Result<Gathered> {
    // A bee that locks itself out of its clone locks us out too.
    fs::set_permissions(work, Permissions::from_mode(0o700)).context("cannot open the clone")?;
    let bee = BeeGit::read(work);
    let earlier: HashMap<_, _> = mirror.branches()?.into_iter().collect();
    let earlier_tip = earlier.get(&mirror.branch).map(String::as_str);
    let (readable, refusal) = import(mirror, &bee)?;
    let is_ours = bee.base.as_ref() == Some(&mirror.base);
    let head = bee.head.commit.as_deref().filter(|head| readable.contains(*head));
    let own = match bee.branches.get(&mirror.branch) {
        Some(own) if readable.contains(own) && mirror.is_ancestor(&mirror.base, own)? => Some(own.as_str()),
        _ => None,
    };

    let worktrees = bee.worktrees.iter().filter_map(|worktree| worktree.inside.as_ref());
    let worktrees: Paths = worktrees.map(|path| path.as_os_str().as_bytes().to_vec()).collect();
    // A repository that the bee made in the place of ours does not know which ignored files are tracked.
    let trusts_head = is_ours || head.map_or(Ok(false), |head| mirror.is_ancestor(&mirror.base, head))?;
    let start = head.filter(|_| trusts_head).or(own).or(earlier_tip).unwrap_or(&mirror.base);
    let bees_index = bee.path.join("index");
    let snapshot = snapshot::take(
        mirror,
        &WorkTree {
            root: work,
            start,
            index: &mirror.index(),
            bees_index: (trusts_head && head.is_some()).then_some(&bees_index),
            other_worktrees: &worktrees,
        },
    )?;
    let mut left_out = snapshot.left_out;
    if (bee.head.commit.is_some() && head.is_none())
        || (!is_ours && head.is_none() && bee_git::has_history(&bee.path))
    {
        left_out.push(LeftOut::folder(b".git", Omission::Unreadable));
    }

    let own = own.unwrap_or(&mirror.base);
    let is_on_branch = bee.head.branch.as_ref() == Some(&mirror.branch);
    let here = head.map(|head| Line { parent: head.to_owned(), tree: snapshot.tree.clone() });
    let (mut main, is_whole) = match &here {
        Some(here) => choose(mirror, own, here, is_on_branch)?,
        None => (Line { parent: own.to_owned(), tree: snapshot.tree.clone() }, true),
    };
    let mut found = sides::find(mirror, work, &bee, &readable, &mut left_out)?;
    if !is_ours {
        found.extend(earlier_sides(mirror, &earlier)?);
    }
    let mut sides = Vec::new();
    for side in found {
        let is_in_head = here.as_ref().map_or(Ok(false), |here| side.is_in(mirror, here))?;
        if !is_in_head && !side.is_in(mirror, &main)? {
            sides.push(side);
        }
    }
    if let Some(line) = here.filter(|_| !is_whole) {
        let label = bee.head.branch.clone().unwrap_or_else(|| sides::label("detached", &line.parent));
        sides.insert(0, Side { label, line });
    }

    let base_tree = mirror.tree(&mirror.base)?;
    let is_empty = |line: &Line| line.parent == mirror.base && line.tree == base_tree;
    // The only work that there is belongs on the mission's branch, wherever the bee put it.
    if let [only] = &sides[..]
        && is_empty(&main)
    {
        main = onto_base(mirror, &only.line, only.label == mirror.branch)?;
        if main.tree == only.line.tree {
            sides.clear();
        }
    }
    let tip = if is_empty(&main) {
        if let Some(tip) = earlier_tip {
            sides.push(Side::at(mirror, WITHDRAWN, tip)?);
        }
        mirror.base.clone()
    } else {
        mirror.advance(&mirror.branch, earlier_tip, &main)?
    };
    let sides = keep(mirror, sides, &earlier, &mut left_out)?;
    let is_sound = is_ours && bee.commits().iter().all(|commit| readable.contains(*commit));
    Ok(Gathered { bee, is_sound, tree: snapshot.tree, tip, sides, left_out, refusal })
}

impl Gathered {
    pub fn pack(self, mirror: &Mirror) -> Result<Report> {
        let branch = (self.tip != mirror.base).then(|| mirror.pack(&mirror.branch, &self.tip)).transpose()?;
        let mut sides = Vec::new();
        for side in self.sides {
            sides.push((side.label, mirror.pack(&side.name, &side.tip)?));
        }
        Ok(Report { branch, sides, left_out: LeftOut::bounded(self.left_out), refusal: self.refusal })
    }
}

/// Gives the bee's commits that the mirror now has, and why any was refused as unsafe.
fn import(mirror: &Mirror, bee: &BeeGit) -> Result<(HashSet<String>, Option<String>)> {
    let commits = bee.commits();
    let known = mirror.known(commits.iter().copied())?;
    let wanted: Vec<_> = commits.iter().copied().filter(|commit| !known.contains(*commit)).collect();
    if wanted.is_empty() {
        return Ok((known, None));
    }
    let objects = bee.path.join("objects");
    let mut refusal = None;
    if mirror.import(&objects, &wanted).is_err() {
        // One damaged branch must not cost the others.
        for commit in wanted {
            match mirror.import(&objects, &[commit]) {
                Err(error) if error.is::<Unsafe>() => {
                    refusal = Some(format!("commit {}: {error}", &commit[..7]))
                }
                Err(error) if error.to_string().contains("No space left") => return Err(error),
                _ => {}
            }
        }
    }
    Ok((mirror.known(commits.into_iter())?, refusal))
}

/// The line for the mission's branch, and whether it has all that is `here`: HEAD with the working tree.
/// `own` is that branch in the bee's clone, or the base if it no longer follows the base.
fn choose(mirror: &Mirror, own: &str, here: &Line, is_on_branch: bool) -> Result<(Line, bool)> {
    let on_own = |tree: String| Line { parent: own.to_owned(), tree };
    if mirror.is_ancestor(own, &here.parent)? {
        return Ok((here.clone(), true));
    }
    if !is_on_branch && mirror.is_ancestor(&here.parent, own)? {
        // The bee went back to look at an older commit, which undoes nothing.
        return Ok((on_own(mirror.overlay(own, &here.parent, &here.tree)?), true));
    }
    if own == mirror.base {
        let line = onto_base(mirror, here, is_on_branch)?;
        let is_whole = line.tree == here.tree;
        return Ok((line, is_whole));
    }
    // Two lines of work, as in a rebase that is half done.
    match mirror.has_changes(&here.tree, &mirror.base, own)? {
        true => Ok((on_own(here.tree.clone()), true)),
        false => Ok((on_own(mirror.tree(own)?), false)),
    }
}

/// A line that does not follow the base becomes one commit on top of it. If it only started from an older commit,
/// what the base has gained since stays; if it `replaces` the base, as an amend does, its files are taken as they are.
fn onto_base(mirror: &Mirror, line: &Line, replaces: bool) -> Result<Line> {
    let tree = match mirror.fork(&mirror.base, &line.parent)? {
        Some(fork) if fork == mirror.base => return Ok(line.clone()),
        Some(fork) if !replaces => mirror.overlay(&mirror.base, &fork, &line.tree)?,
        _ => line.tree.clone(),
    };
    Ok(Line { parent: mirror.base.clone(), tree })
}

/// The side branches of earlier cycles, for a bee that has lost them with its `.git`.
fn earlier_sides(mirror: &Mirror, earlier: &HashMap<String, String>) -> Result<Vec<Side>> {
    let prefix = format!("{}-", mirror.branch);
    let mut labelled: Vec<_> =
        earlier.iter().filter_map(|(name, tip)| Some((name.strip_prefix(&prefix)?, tip))).collect();
    labelled.retain(|(label, _)| *label != WITHDRAWN);
    labelled.sort();
    labelled.into_iter().map(|(label, tip)| Side::at(mirror, label, tip)).collect()
}

fn keep(
    mirror: &Mirror,
    sides: Vec<Side>,
    earlier: &HashMap<String, String>,
    left_out: &mut Vec<LeftOut>,
) -> Result<Vec<SideBranch>> {
    let mut names = HashSet::new();
    let mut kept = Vec::new();
    for side in sides {
        if kept.len() == MOST_SIDES {
            left_out.push(LeftOut::new(side.label.as_bytes(), Omission::SideBranch));
            continue;
        }
        let name = side.branch_name(&mirror.branch, &mut names);
        let tip = mirror.advance(&name, earlier.get(&name).map(String::as_str), &side.line)?;
        kept.push(SideBranch { label: side.label, name, tip });
    }
    Ok(kept)
}
