//! Writes what the supervisor keeps of a branch: its diff, its bundle and its LFS content, all from the same objects.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::path::Path;

use anyhow::{Result, ensure};

use super::command::{complaint, records};
use super::diff;
use super::job::{Packed, WrittenDiff};
use super::lent;
use super::lfs;
use super::listing::Listing;
use super::mirror::Mirror;
use crate::model::project;
use crate::model::records::{NotableChanges, Submodule};

const MOST_NAMED: usize = 200;

/// `bees_git` is where the bee's Git stored the content of its LFS files.
pub fn pack(mirror: &Mirror, name: &str, tip: &str, bees_git: &Path) -> Result<Packed> {
    let commits: Vec<_> = [tip, "--not"].into_iter().chain(mirror.given()).collect();
    let (from, log) = (diff::start(mirror, &mirror.base, tip)?, diff::log(mirror, tip, None)?);
    let mut packed = Packed {
        name: name.to_owned(),
        tip: tip.to_owned(),
        commits: log.lines().count() as u64,
        summary: String::new(),
        diff_is_cut: false,
        since_review: None,
        notable: notable_changes(mirror, &from, tip)?,
    };
    pack_lfs_content(mirror, tip, &commits, bees_git, &mut packed.notable)?;
    WrittenDiff { summary: packed.summary, is_cut: packed.diff_is_cut } =
        diff::write(mirror, &packed.diff_file(), &log, &from, tip)?;
    if let Some(reviewed) = mirror.reviewed.as_deref().filter(|_| name == mirror.branch)
        && !mirror.git.known([reviewed])?.is_empty()
        && mirror.is_ancestor(reviewed, tip)?
    {
        let (from, log) = (diff::start(mirror, reviewed, tip)?, diff::log(mirror, tip, Some(reviewed))?);
        packed.since_review = Some(diff::write(mirror, &packed.since_review_file(), &log, &from, tip)?);
    }

    let bundle = File::create(mirror.transit.join(packed.bundle_file()))?;
    let range = format!("{}..refs/heads/{name}", mirror.base);
    let bundled = mirror.git.command(&["bundle", "create", "-q", "-", &range]).stdout(bundle).output()?;
    ensure!(bundled.status.success(), "git bundle: {}", complaint(&bundled.stderr));
    Ok(packed)
}

fn notable_changes(mirror: &Mirror, from: &str, tip: &str) -> Result<NotableChanges> {
    let changes = mirror.git.feed(&["diff-tree", "-r", "-z", "--ignore-submodules=none", from, tip], b"")?;
    let changes: Vec<_> = records(&changes).map(String::from_utf8_lossy).collect();
    let changes = changes.as_chunks().0;
    let pointer = |[change, path]: &[std::borrow::Cow<str>; 2]| match change.split(' ').collect::<Vec<_>>()[..]
    {
        [_, "160000", _, commit, _] => Some(Submodule { path: path.to_string(), commit: commit.to_owned() }),
        _ => None,
    };
    let mut moved_submodules: Vec<_> = changes.iter().filter_map(pointer).collect();
    if let Some(lent) = mirror.lent.as_ref().filter(|lent| lent.modules().exists()) {
        let modules = mirror.git.with("GIT_OBJECT_DIRECTORY", lent.modules());
        let given = modules.known(moved_submodules.iter().map(|submodule| &*submodule.commit))?;
        moved_submodules.retain(|submodule| !given.contains(&submodule.commit));
    }
    ensure!(moved_submodules.len() <= MOST_NAMED, "it moves over {MOST_NAMED} submodules");
    let project = mirror.project.as_ref();
    let [check, setup] =
        [project.and_then(|job| job.check.as_deref()), project.and_then(|job| job.setup.as_deref())];
    let mut flagged = project::flag(changes.iter().map(|[_, path]| &**path), check, setup);
    let flagged_is_cut = flagged.len() > MOST_NAMED;
    flagged.truncate(MOST_NAMED);
    let mut generated = diff::generated(mirror, changes.iter().map(|[_, path]| &**path))?;
    generated.truncate(MOST_NAMED);
    Ok(NotableChanges { flagged, flagged_is_cut, moved_submodules, generated, ..NotableChanges::default() })
}

/// For every commit and not only the last, since a forge refuses a push that points at content which it lacks.
fn pack_lfs_content(
    mirror: &Mirror,
    tip: &str,
    commits: &[&str],
    bees_git: &Path,
    notable: &mut NotableChanges,
) -> Result<()> {
    let added = mirror.git.text(&[&["rev-list", "--objects"], commits].concat())?;
    let paths: HashMap<_, _> = added.lines().filter_map(|line| line.split_once(' ')).collect();
    let small = mirror.git.objects("blob", paths.keys().copied(), lfs::LARGEST_POINTER)?;
    let pointers: BTreeMap<_, _> = small
        .iter()
        .filter_map(|(id, bytes)| Some((lfs::pointed_at(bytes)?, (id, *paths.get(&**id)?))))
        .collect();
    if pointers.is_empty() {
        return Ok(());
    }
    // Elsewhere, a pointer with no content is just a file that looks like one.
    let uses_lfs = Listing::of(&mirror.git, tip)?.uses_lfs(&mirror.git)?
        || mirror.lent.as_ref().is_some_and(|lent| lent.lfs().exists());
    for (sha256, (id, path)) in pointers {
        let lent = mirror.lent.iter().map(|lent| lent.lfs().join(&sha256));
        let mut is_here = false;
        for place in [lfs::stored(bees_git, &sha256)].into_iter().chain(lent) {
            is_here = is_here || lfs::copy(&place, &sha256, &mirror.path)?;
        }
        if is_here {
            lent::link(&lfs::stored(&mirror.path, &sha256), &mirror.transit)?;
            notable.lfs.push(sha256);
        } else if uses_lfs && notable.lfs_missing.len() < MOST_NAMED && !was_ever_given(mirror, id)? {
            notable.lfs_missing.push(path.to_owned());
        }
    }
    Ok(())
}

/// A revert brings back a pointer whose content the source has, although it was not lent.
fn was_ever_given(mirror: &Mirror, blob: &str) -> Result<bool> {
    let newest = mirror.project.as_ref().map_or(&mirror.base, |project| &project.upstream);
    let search = ["log", "-1", "-s", "--format=%H", &format!("--find-object={blob}"), &mirror.base, newest];
    Ok(!mirror.git.text(&search)?.is_empty())
}
