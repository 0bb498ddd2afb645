//! Gives a cycle its clone: on the mission's branch, with all earlier work committed and no lock left.
//! It changes the bee's `.git` as plain files, and removes none of the bee's work that the mirror lacks.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::bee_git::{self, BeeGit};
use super::command::{Git, joined, lines};
use super::hand_in::{self, Gathered};
use super::job::CATCHING_UP;
use super::lent::Lent;
use super::merge::Merged;
use super::mirror::{self, Mirror};
use super::sides::{self, WITHDRAWN};
use super::{clone_folder, submodules};
use crate::base::disk;

const MOST_CONFLICTS: usize = 1000;
/// What Git keeps while a rebase, a merge or the like is half done.
const UNFINISHED: [&str; 12] = [
    "AUTO_MERGE",
    "BISECT_LOG",
    "BISECT_START",
    "CHERRY_PICK_HEAD",
    "MERGE_AUTOSTASH",
    "MERGE_HEAD",
    "MERGE_MSG",
    "REBASE_HEAD",
    "REVERT_HEAD",
    "rebase-apply",
    "rebase-merge",
    "sequencer",
];

pub fn prepare(mirror: &Mirror, work: &Path) -> Result<()> {
    if work.exists() {
        resume(mirror, work)
    } else {
        clone(mirror, work).context("cannot clone the repository")
    }
}

fn clone(mirror: &Mirror, work: &Path) -> Result<()> {
    let draft = mirror.transit.join("work");
    disk::remove_folder(&draft)?;
    disk::private_folder(&draft)?;
    let git_folder = draft.join(".git");
    create_git_folder(mirror, &git_folder)?;
    let mut tip = mirror.base.clone();
    for (name, commit) in mirror.branches()? {
        match name.strip_prefix(&format!("{}-", mirror.branch)) {
            Some(WITHDRAWN) => {}
            Some(label) => set_branch(&git_folder, label, &commit)?,
            None => tip = commit,
        }
    }
    remove(&mirror.index())?;
    working(mirror, &draft).with_setting("checkout.workers=0").text(&["read-tree", "--reset", "-u", &tip])?;
    submodules::check_out(mirror, &draft, &tip)?;
    put_on_branch(mirror, &git_folder, &tip)?;
    Ok(fs::rename(draft, work)?)
}

/// Hands in again first, so that it starts from what the clone holds now, however the last cycle ended.
fn resume(mirror: &Mirror, work: &Path) -> Result<()> {
    let gathered = hand_in::gather(mirror, work)?;
    let git_folder = &gathered.bee.path;
    let is_mended = gathered.is_sound && mend(mirror, &gathered).is_ok();
    if !is_mended {
        let draft = mirror.transit.join("git");
        disk::remove_folder(&draft)?;
        create_git_folder(mirror, &draft)?;
        for side in gathered.sides.iter().filter(|side| side.label != WITHDRAWN) {
            set_branch(&draft, &side_name(mirror, &side.name), &side.tip)?;
        }
        clone_folder::set_aside(git_folder, work)?;
        fs::rename(draft, git_folder)?;
    }
    let git = working(mirror, work);
    if mirror.tree(&gathered.tip)? != gathered.tree {
        git.text(&["read-tree", "-m", "-u", &gathered.tree, &gathered.tip])?;
    }
    // Those that a sparse checkout left out would otherwise count as deleted. No file is replaced.
    let absent = git.feed(&["ls-files", "-z", "--deleted"], b"")?;
    if !absent.is_empty() {
        git.ask(&["checkout-index", "-q", "-u", "-z", "--stdin"], &absent)?;
    }
    put_on_branch(mirror, git_folder, &gathered.tip)?;
    submodules::check_out(mirror, work, &gathered.tip)
}

/// Gives the files that are left in conflict. A hand-in concludes that merge, if the bee has not.
pub fn catch_up(mirror: &Mirror, work: &Path) -> Result<Vec<String>> {
    let project = mirror.project.as_ref().context("the mission has no project")?;
    let BeeGit { path: git_folder, head, .. } = BeeGit::read(work);
    let (tip, upstream) = (head.commit.context("the clone has no commit")?, &project.upstream);
    set_ref(&git_folder, &format!("remotes/origin/{}", project.branch), upstream)?;
    if mirror.is_ancestor(upstream, &tip)? {
        return Ok(Vec::new());
    }
    let merged = Merged::of(&mirror.git, &tip, upstream)?;
    let conflicts = merged.conflicts();
    let head = match (mirror.is_ancestor(&tip, upstream)?, conflicts.is_empty()) {
        (true, _) => upstream.clone(),
        (false, true) => mirror.commit_catch_up(&merged.tree, &tip, project)?,
        (false, false) => tip.clone(),
    };
    give_objects(mirror, &git_folder, &[&head, &merged.tree], &[&tip, upstream])?;
    disk::write(&work.with_file_name(CATCHING_UP), format!("{tip} {}", merged.tree).as_bytes(), 0o600)?;
    disk::write(&git_folder.join("MERGE_HEAD"), format!("{upstream}\n").as_bytes(), 0o644)?;
    submodules::remove_dropped(mirror, work, &tip, &merged.tree)?;
    working(mirror, work).text(&["read-tree", "--reset", &tip])?;
    working(mirror, work).text(&["read-tree", "--reset", "-u", &merged.tree])?;
    put_on_branch(mirror, &git_folder, &head)?;
    submodules::check_out(mirror, work, &merged.tree)?;
    if conflicts.is_empty() {
        return remove(&git_folder.join("MERGE_HEAD")).map(|()| Vec::new());
    }
    let removed =
        conflicts.iter().map(|path| [format!("0 {}\t", "0".repeat(tip.len())).as_bytes(), path].concat());
    let bees = mirror.git.with_index(&git_folder.join("index"));
    bees.feed(
        &["update-index", "-z", "--index-info"],
        &joined(removed.chain(merged.stages.iter().cloned())),
    )?;
    disk::write(&git_folder.join("MERGE_MSG"), (mirror.catch_up_message(project) + "\n").as_bytes(), 0o644)?;
    Ok(conflicts
        .into_iter()
        .take(MOST_CONFLICTS)
        .map(|path| String::from_utf8_lossy(path).into_owned())
        .collect())
}

/// Handed in as it is, half a merge would claim the other branch and undo its changes.
pub fn undo_cut_catch_up(mirror: &Mirror, work: &Path) -> Result<()> {
    let mark = work.with_file_name(CATCHING_UP);
    if !mark.exists() {
        return Ok(());
    }
    let marked = fs::read_to_string(&mark)?;
    let (tip, merged) = marked.split_once(' ').context("the mark of a catch-up is damaged")?;
    // Through the merged tree, so that the files which only it has are removed.
    working(mirror, work).text(&["read-tree", "--reset", merged])?;
    working(mirror, work).text(&["read-tree", "--reset", "-u", tip])?;
    let git_folder = work.join(".git");
    put_on_branch(mirror, &git_folder, tip)?;
    submodules::check_out(mirror, work, tip)?;
    UNFINISHED.iter().try_for_each(|name| remove(&git_folder.join(name)))?;
    remove(&mark)
}

/// Copies to the bee's Git folder what `wanted` reach and `held` do not.
fn give_objects(mirror: &Mirror, git_folder: &Path, wanted: &[&str], held: &[&str]) -> Result<()> {
    let bees = mirror.git.with("GIT_OBJECT_DIRECTORY", git_folder.join("objects"));
    // For a bare tree, Git leaves out only the trees that it is told of.
    let held = held.iter().flat_map(|id| [format!("^{id}"), format!("^{id}^{{tree}}")]);
    let revisions = wanted.iter().map(|id| (*id).to_owned()).chain(held);
    mirror.git.stream(&["pack-objects", "-q", "--revs", "--stdout"], &lines(revisions), |pack| {
        let indexed = bees.command(&["index-pack", "--stdin"]).stdin(pack).output()?;
        ensure!(indexed.status.success(), "the bee's Git folder takes no new object");
        Ok(())
    })
}

/// Keeps the bee's own settings, hooks, branches and stash, and gives it the commits that hand-in made.
fn mend(mirror: &Mirror, gathered: &Gathered) -> Result<()> {
    let Gathered { bee, held, tip, sides, .. } = gathered;
    mirror::remove_leftovers(&bee.path)?;
    // Either of these would leave the bee with no working tree. Git edits the file as data, and follows no include.
    let settings = bee.path.join("config");
    ensure!(bee_git::is_file(&settings), "the bee's Git folder has no settings");
    let settings = mirror.git.with("GIT_CONFIG", settings);
    settings.text(&["config", "--replace-all", "core.bare", "false"])?;
    if settings.ask(&["config", "core.worktree"], b"")?.0 {
        settings.text(&["config", "--unset-all", "core.worktree"])?;
    }
    clone_folder::borrow(mirror, &bee.path, &borrowed(mirror))?;
    let bees_objects = mirror.git.with("GIT_OBJECT_DIRECTORY", bee.path.join("objects"));
    let upstream = mirror.project.iter().map(|project| &project.upstream);
    let held: Vec<_> = held.iter().chain([&mirror.base]).chain(upstream).map(String::as_str).collect();
    let trees: Vec<_> = held.iter().map(|commit| format!("{commit}^{{tree}}")).collect();
    let mut check = vec!["rev-parse"];
    check.extend(trees.iter().map(String::as_str));
    bees_objects.text(&check)?;
    if mirror.project.is_some() {
        clone_folder::renew_tags(mirror, &bee.path)?;
    }

    let wanted = sides.iter().map(|side| &*side.tip).chain([&**tip]).filter(|commit| !held.contains(commit));
    let wanted: Vec<_> = wanted.collect();
    if !wanted.is_empty() {
        give_objects(mirror, &bee.path, &wanted, &held)?;
    }

    // What the next steps take away from the bee stays within its reach, as a branch.
    for side in sides {
        let label = side.label.as_str();
        let is_autostash = bee.autostashes.iter().any(|stash| sides::label("stash", stash) == label);
        let is_detached_head =
            bee.head.commit.as_ref().is_some_and(|head| sides::label("detached", head) == label);
        if label == mirror.branch || is_autostash || is_detached_head {
            set_branch(&bee.path, &side_name(mirror, &side.name), &side.tip)?;
        } else if bee.head.branch.as_deref() == Some(label) {
            set_branch(&bee.path, label, &side.tip)?;
        }
    }
    // The branch that the bee worked on goes along with the mission's, so that it can go back to it.
    if let Some(branch) = &bee.head.branch
        && bee.head.commit.as_ref().is_some_and(|head| *head != mirror.base)
        && mirror.tree(tip)? == gathered.tree
    {
        set_branch(&bee.path, branch, tip)?;
    }
    UNFINISHED.iter().try_for_each(|name| remove(&bee.path.join(name)))?;
    // The next step must not fail half way, so it is tried here, while the folder can still be replaced.
    let own = bee.branches.get(&mirror.branch).unwrap_or(&mirror.base);
    set_branch(&bee.path, &mirror.branch, own)
}

/// A side branch's name without the mission's, which hand-in adds again.
fn side_name(mirror: &Mirror, name: &str) -> String {
    name.trim_start_matches(&format!("{}-", mirror.branch)).to_owned()
}

fn working(mirror: &Mirror, work: &Path) -> Git {
    mirror.git.with_index(&mirror.index()).in_work_tree(work)
}

/// With copies of the mirror's objects: a link would let the bee change those that check its work.
fn create_git_folder(mirror: &Mirror, path: &Path) -> Result<()> {
    copy_folder(&mirror.path.join("objects"), &path.join("objects"))?;
    // The mirror borrows the submodules' objects too.
    remove(&path.join("objects/info/alternates"))?;
    clone_folder::create(mirror, path, &mirror.base, &borrowed(mirror))?;
    let given = mirror
        .git
        .feed(&["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags", "refs/remotes"], b"")?;
    if !given.is_empty() {
        fs::write(path.join("packed-refs"), given)?;
    }
    Ok(fs::write(path.join("refs/base"), format!("{}\n", mirror.base))?)
}

fn borrowed(mirror: &Mirror) -> Vec<PathBuf> {
    mirror.lent.iter().map(Lent::objects).collect()
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()))?;
        } else {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}

/// The mirror's index must hold the tree of `tip`.
fn put_on_branch(mirror: &Mirror, git_folder: &Path, tip: &str) -> Result<()> {
    let (index, copy) = (mirror.index(), mirror.transit.join("bees-index"));
    fs::copy(&index, &copy)?;
    // Git reads again any file that is as new as its index.
    File::options().write(true).open(&copy)?.set_modified(index.metadata()?.modified()?)?;
    for name in ["index", "HEAD"].map(|name| git_folder.join(name)) {
        if bee_git::is_folder(&name) {
            remove(&name)?;
        }
    }
    fs::rename(copy, git_folder.join("index"))?;
    set_branch(git_folder, &mirror.branch, tip)?;
    disk::write(&git_folder.join("HEAD"), format!("ref: refs/heads/{}\n", mirror.branch).as_bytes(), 0o644)
}

fn set_branch(git_folder: &Path, name: &str, commit: &str) -> Result<()> {
    set_ref(git_folder, &format!("heads/{name}"), commit)
}

fn set_ref(git_folder: &Path, name: &str, commit: &str) -> Result<()> {
    ensure!(name.split('/').all(|part| !matches!(part, "" | "." | "..")), "`{name}` is no branch's name");
    let path = git_folder.join("refs").join(name);
    fs::create_dir_all(path.parent().context("a branch has no folder")?)?;
    disk::write(&path, format!("{commit}\n").as_bytes(), 0o644)
}

fn remove(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => disk::remove_folder(path),
        Ok(_) => Ok(fs::remove_file(path)?),
        Err(_) => Ok(()),
    }
}
