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
use super::snapshot::{self, Snapshot, WorkTree};
use super::walk::Paths;
use super::{pack, set_up};
use crate::model::records::{LeftOut, Omission};

/// Any more are named, and stay in the clone.
const MOST_SIDES: usize = 20;

pub struct Gathered {
    /// With each commit as it is handed in.
    pub bee: BeeGit,
    /// Its commits, as its own `.git` has them.
    pub held: Vec<String>,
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

/// Where the bee left its clone. Each commit here is one that the mirror has.
struct Position<'a> {
    head: Option<&'a str>,
    /// The mission's branch in the clone, if it still follows the base.
    own: Option<&'a str>,
    is_on_branch: bool,
    /// Whether `.git` is the one that we made.
    is_ours: bool,
}

pub fn gather(mirror: &Mirror, work: &Path) -> Result<Gathered> {
    // A bee that locks itself out of its clone locks us out too.
    fs::set_permissions(work, Permissions::from_mode(0o700)).context("cannot open the clone")?;
    set_up::note(mirror, work)?;
    read(mirror, work)
}

/// As `gather`, for a clone that must not be touched.
pub fn read(mirror: &Mirror, work: &Path) -> Result<Gathered> {
    let mut bee = BeeGit::read(work);
    let held: Vec<_> = bee.commits().into_iter().map(str::to_owned).collect();
    let earlier: HashMap<_, _> = mirror.branches()?.into_iter().collect();
    let earlier_tip = earlier.get(&mirror.branch).map(String::as_str);
    let (mut readable, refusal) = import(mirror, &bee)?;
    if let Some(trailers) = mirror.trailers() {
        let (commits, given) = (readable.iter().map(String::as_str).collect::<Vec<_>>(), mirror.held()?);
        let renamed =
            trailers.add_to(&mirror.git, &commits, &given.iter().map(String::as_str).collect::<Vec<_>>())?;
        bee.rename(&renamed);
        readable.extend(renamed.into_values());
    }
    let catching_up =
        mirror.project.as_ref().filter(|project| bee.merging.as_ref() == Some(&project.upstream));
    let position = Position::of(mirror, &bee, &readable)?;
    let snapshot = position.snapshot(mirror, work, &bee, earlier_tip)?;
    let starts: Vec<_> = position
        .head
        .or(earlier_tip)
        .into_iter()
        .chain(catching_up.map(|project| &*project.upstream))
        .collect();
    let Snapshot { tree, mut left_out } = set_up::leave_out(mirror, work, snapshot, &starts)?;
    let had_commits = bee.head.commit.is_some() || (!position.is_ours && bee_git::has_history(&bee.path));
    if had_commits && position.head.is_none() {
        left_out.push(LeftOut::folder(b".git", Omission::Unreadable));
    }

    let mut others = sides::find(mirror, work, &bee, &readable, &mut left_out)?;
    if !position.is_ours {
        others.extend(earlier_sides(mirror, &earlier)?);
    }
    let (mut main, mut sides) = position.divide(mirror, &bee, &tree, others)?;
    if let Some(project) = catching_up
        && position.head == Some(&main.parent)
        && !mirror.is_ancestor(&project.upstream, &main.parent)?
    {
        main.parent = mirror.commit_catch_up(&main.tree, &main.parent, project)?;
    }
    let tip = if is_empty(mirror, &main)? {
        sides.extend(earlier_tip.map(|tip| Side::at(mirror, WITHDRAWN, tip)).transpose()?);
        mirror.base.clone()
    } else {
        mirror.advance(&mirror.branch, earlier_tip, &main)?
    };
    let sides = keep(mirror, sides, &earlier, &mut left_out)?;
    let is_sound = position.is_ours && bee.commits().iter().all(|commit| readable.contains(*commit));
    Ok(Gathered { bee, held, is_sound, tree, tip, sides, left_out, refusal })
}

impl<'a> Position<'a> {
    fn of(mirror: &Mirror, bee: &'a BeeGit, readable: &HashSet<String>) -> Result<Self> {
        let own = match bee.branches.get(&mirror.branch) {
            Some(own) if readable.contains(own) && mirror.is_ancestor(&mirror.base, own)? => {
                Some(own.as_str())
            }
            _ => None,
        };
        Ok(Self {
            head: bee.head.commit.as_deref().filter(|head| readable.contains(*head)),
            own,
            is_on_branch: bee.head.branch.as_ref() == Some(&mirror.branch),
            is_ours: bee.base.as_ref() == Some(&mirror.base),
        })
    }

    fn snapshot(
        &self,
        mirror: &Mirror,
        work: &Path,
        bee: &BeeGit,
        earlier_tip: Option<&str>,
    ) -> Result<Snapshot> {
        // After a `git init` of its own or a reset past the base, the bee's Git has forgotten which ignored files are tracked.
        let trusted_head = match self.head {
            Some(head) if mirror.is_ancestor(&mirror.base, head)? => Some(head),
            Some(head) if self.is_on_branch && mirror.is_ancestor(head, &mirror.base)? => None,
            head => head.filter(|_| self.is_ours),
        };
        let worktrees = bee.worktrees.iter().filter_map(|worktree| worktree.inside.as_ref());
        let worktrees: Paths = worktrees.map(|path| path.as_os_str().as_bytes().to_vec()).collect();
        let bees_index = bee.path.join("index");
        snapshot::take(
            mirror,
            &WorkTree {
                root: work,
                start: trusted_head.or(self.own).or(earlier_tip).unwrap_or(&mirror.base),
                index: &mirror.index(),
                bees_index: trusted_head.map(|_| bees_index.as_path()),
                other_worktrees: &worktrees,
            },
        )
    }

    /// Divides the working tree and the `others` lines of work between the mission's branch and side branches.
    fn divide(
        &self,
        mirror: &Mirror,
        bee: &BeeGit,
        tree: &str,
        others: Vec<Side>,
    ) -> Result<(Line, Vec<Side>)> {
        let own = self.own.unwrap_or(&mirror.base);
        let here = Line { parent: self.head.unwrap_or(own).to_owned(), tree: tree.to_owned() };
        let (mut main, is_whole) = choose(mirror, own, &here, self.is_on_branch)?;
        let mut sides = Vec::new();
        if !is_whole {
            let label = bee.head.branch.clone().unwrap_or_else(|| sides::label("detached", &here.parent));
            sides.push(Side { label, line: here.clone() });
        }
        for side in others {
            if !side.is_in(mirror, &here)? && !side.is_in(mirror, &main)? {
                sides.push(side);
            }
        }
        // The only work that there is belongs on the mission's branch, unless it is another history altogether.
        if let [only] = &sides[..]
            && is_empty(mirror, &main)?
        {
            let is_own = only.label == mirror.branch;
            if is_own || mirror.fork(&mirror.base, &only.line.parent)?.is_some() {
                main = onto_base(mirror, &only.line, is_own)?;
                sides.retain(|only| only.line.tree != main.tree);
            }
        }
        Ok((main, sides))
    }
}

fn is_empty(mirror: &Mirror, line: &Line) -> Result<bool> {
    Ok(line.parent == mirror.base && line.tree == mirror.tree(&mirror.base)?)
}

impl Gathered {
    pub fn pack(self, mirror: &Mirror) -> Result<Report> {
        let pack = |name: &str, tip: &str| pack::pack(mirror, name, tip, &self.bee.path);
        let branch = (self.tip != mirror.base).then(|| pack(&mirror.branch, &self.tip)).transpose()?;
        let mut sides = Vec::new();
        for side in self.sides {
            sides.push((side.label, pack(&side.name, &side.tip)?));
        }
        let mut left_out = self.left_out;
        let missing = branch.iter().flat_map(|branch| &branch.notable.lfs_missing);
        left_out.extend(missing.map(|path| LeftOut::new(path.as_bytes(), Omission::Unreadable)));
        Ok(Report {
            branch,
            sides,
            left_out: LeftOut::bounded(left_out),
            refusal: self.refusal,
            ..Report::default()
        })
    }
}

/// Gives the bee's commits that the mirror now has, and why any was refused as unsafe.
fn import(mirror: &Mirror, bee: &BeeGit) -> Result<(HashSet<String>, Option<String>)> {
    let commits = bee.commits();
    let known = mirror.git.known(commits.iter().copied())?;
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
    Ok((mirror.git.known(commits)?, refusal))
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
