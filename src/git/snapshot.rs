//! Turns a working tree into a Git tree in the mirror, by way of an index of our own.
//! It writes nothing in the working tree. The bee's index only says what the bee meant to track.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

use super::bee_git::{self, BeeGit};
use super::command::{Git, joined, records};
use super::mirror::Mirror;
use super::walk::{self, Found, Known, Paths, on_disk};
use crate::base::disk;
use crate::model::records::{LeftOut, Omission};

const SUBMODULE: &[u8] = b"160000";
const LIST: [&str; 4] = ["ls-files", "-z", "--stage", "-t"];

/// A working tree, and where its snapshot starts from.
pub struct WorkTree<'a> {
    pub root: &'a Path,
    /// The commit that its files came from.
    pub start: &'a str,
    /// Ours, which is left holding the snapshot.
    pub index: &'a Path,
    pub bees_index: Option<&'a Path>,
    pub other_worktrees: &'a Paths,
}

pub struct Snapshot {
    pub tree: String,
    pub left_out: Vec<LeftOut>,
}

/// A record of `ls-files --stage -t`.
#[derive(Clone, Copy)]
struct Entry<'a> {
    /// `MODE ID STAGE\tPATH`, as `update-index --index-info` takes it.
    record: &'a [u8],
    mode: &'a [u8],
    id: &'a [u8],
    /// A sparse checkout leaves the file out of the working tree without deleting it.
    is_sparse: bool,
}

type Entries<'a> = HashMap<&'a [u8], Entry<'a>>;

pub fn take(mirror: &Mirror, work: &WorkTree) -> Result<Snapshot> {
    let git = mirror.git.with_index(work.index).in_work_tree(work.root);
    git.text(&["read-tree", "--reset", work.start])?;
    let our_listing = git.feed(&LIST, b"")?;
    let committed = entries(&our_listing);
    // A damaged index loses nothing: every committed file then counts as tracked.
    let bees_listing = work.bees_index.filter(|index| bee_git::is_file(index));
    let bees_listing =
        bees_listing.and_then(|index| git.with_index(index).feed(&LIST, b"").ok()).unwrap_or_default();
    let bees = entries(&bees_listing);
    let meant = if bees.is_empty() { &committed } else { &bees };

    let submodules = submodules(mirror, work.root, meant)?;
    let (tracked, staged) = meant
        .iter()
        .filter(|(_, entry)| entry.mode != SUBMODULE)
        .map(|(path, _)| *path)
        .partition(|path| committed.get(path).is_some_and(|entry| entry.mode != SUBMODULE));
    let known = Known { tracked, staged, submodules, worktrees: work.other_worktrees };
    let Found { present, new, unreadable, mut left_out } = walk::walk(&git, work.root, &known)?;

    for path in known.submodules.iter().filter(|path| present.contains(**path)) {
        let folder = on_disk(work.root, path);
        let is_at_pointer =
            BeeGit::read(&folder).head.commit.is_some_and(|head| head.as_bytes() == meant[path].id);
        if is_at_pointer && let Some(changes) = changes_in_submodule(mirror, &folder)? {
            let whole = LeftOut::folder(path, Omission::Submodule);
            left_out.retain(|entry| *entry != whole);
            left_out.extend(
                changes.into_iter().map(|entry| LeftOut { path: whole.path.clone() + &entry.path, ..entry }),
            );
        }
    }

    let is_new: HashSet<&[u8]> = new.iter().map(Vec::as_slice).collect();
    let is_out_of_sight = |path: &[u8]| {
        meant.get(path).is_some_and(|entry| entry.is_sparse)
            || unreadable
                .iter()
                .any(|folder| path.strip_prefix(&**folder).is_some_and(|rest| rest.starts_with(b"/")))
    };
    let gone = committed.keys().filter(|path| !present.contains(**path) && !is_new.contains(*path));
    update(&git, &["--force-remove", "--stdin"], gone.filter(|path| !is_out_of_sight(path)))?;
    let pointers = known.submodules.iter().filter(|path| present.contains(**path));
    update(&git, &["--index-info"], pointers.map(|path| meant[path].record))?;

    let touched = git.feed(&["diff-files", "-z", "--name-only", "--ignore-submodules"], b"")?;
    let touched = records(&touched).filter(|path| present.contains(*path) && known.tracked.contains(path));
    let (readable, unreadable): (Vec<_>, Vec<_>) =
        touched.chain(is_new.iter().copied()).partition(|path| is_readable(&on_disk(work.root, path)));
    left_out.extend(unreadable.iter().map(|path| LeftOut::new(path, Omission::Unreadable)));
    if !readable.is_empty() {
        add(mirror, &git, &readable)?;
        let listing = git.feed(&LIST, b"")?;
        let added = entries(&listing);
        // Git passes over a name that could be taken for `.git`.
        let refused = readable.iter().filter(|path| !added.contains_key(*path));
        left_out.extend(refused.map(|path| LeftOut::new(path, Omission::BadName)));
        if added.keys().any(|path| walk::name(path) == b".gitattributes") {
            let differs = |path: &&[u8]| match (committed.get(path), added.get(path)) {
                (Some(before), Some(after)) => before.id != after.id && before.mode == after.mode,
                _ => false,
            };
            // A file that was committed before LFS tracked its name would read back as a pointer.
            let has_lfs = mirror.lent.as_ref().is_some_and(|lent| lent.lfs().exists());
            let changed: Vec<_> = readable
                .into_iter()
                .filter(differs)
                .filter(|path| has_lfs || may_be_converted(&on_disk(work.root, path)))
                .collect();
            let untouched = as_checked_out(mirror, work, &changed)?;
            update(&git, &["--index-info"], untouched.iter().map(|path| committed[path].record))?;
        }
    }
    Ok(Snapshot { tree: git.text(&["write-tree"])?, left_out })
}

/// How a submodule's files differ from its commit. Nothing, if it has any commit that was not lent to the bee.
pub fn changes_in_submodule(mirror: &Mirror, folder: &Path) -> Result<Option<Vec<LeftOut>>> {
    let submodule = BeeGit::read(folder);
    let lent = mirror.lent.as_ref().filter(|lent| lent.modules().exists());
    let Some((lent, start)) = lent.zip(submodule.head.commit.as_deref()) else { return Ok(None) };
    let commits = submodule.commits();
    if mirror.git.with("GIT_OBJECT_DIRECTORY", lent.modules()).known(commits.iter().copied())?.len()
        < commits.len()
    {
        return Ok(None);
    }
    let scratch = tempfile::tempdir_in(&mirror.transit)?;
    let index = &scratch.path().join("index");
    let Snapshot { tree, mut left_out } = take(
        mirror,
        &WorkTree { root: folder, start, index, bees_index: None, other_worktrees: &Paths::new() },
    )?;
    left_out.extend(
        mirror.changed_paths(start, &tree)?.iter().map(|path| LeftOut::new(path, Omission::Submodule)),
    );
    left_out.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(Some(left_out))
}

fn entries(listing: &[u8]) -> Entries<'_> {
    fn parse(line: &[u8]) -> Option<(&[u8], Entry<'_>)> {
        let record = line.get(2..)?;
        let tab = memchr::memchr(b'\t', record)?;
        let (mode, id) = (record.get(..6)?, record.get(7..tab.checked_sub(2)?)?);
        Some((&record[tab + 1..], Entry { record, mode, id, is_sparse: line[0] == b'S' }))
    }
    records(listing).filter_map(parse).collect()
}

/// Those that the base has or `.gitmodules` declares. Any other is a folder where the bee ran `git init`, and is its work.
fn submodules<'a>(mirror: &Mirror, root: &Path, meant: &Entries<'a>) -> Result<HashSet<&'a [u8]>> {
    let pointers: Vec<_> =
        meant.iter().filter(|(_, entry)| entry.mode == SUBMODULE).map(|(path, _)| *path).collect();
    if pointers.is_empty() {
        return Ok(HashSet::new());
    }
    let base = mirror.git.feed(&["ls-tree", "-r", "-d", "-z", &mirror.base], b"")?;
    let list = root.join(".gitmodules");
    let query = ["config", "-z", "--no-includes", "--get-regexp", r"^submodule\..*\.path$"];
    let declared =
        bee_git::is_file(&list).then(|| mirror.git.with("GIT_CONFIG", &list).feed(&query, b"").ok());
    let declared = declared.flatten().unwrap_or_default();
    let after =
        |separator: u8, record: &[u8]| Some(record[memchr::memchr(separator, record)? + 1..].to_vec());
    let real: Paths = records(&base)
        .filter(|record| record.starts_with(SUBMODULE))
        .filter_map(|record| after(b'\t', record))
        .chain(records(&declared).filter_map(|record| after(b'\n', record)))
        .collect();
    Ok(pointers.into_iter().filter(|path| real.contains(*path)).collect())
}

fn update<T: AsRef<[u8]>>(git: &Git, options: &[&str], records: impl IntoIterator<Item = T>) -> Result<()> {
    let input = joined(records);
    if !input.is_empty() {
        git.feed(&[&["update-index", "-z"], options].concat(), &input)?;
    }
    Ok(())
}

/// A file that is not in the encoding that its attributes claim stops Git. It is then stored byte for byte.
fn add(mirror: &Mirror, git: &Git, paths: &[&[u8]]) -> Result<()> {
    let mut paths = paths.to_vec();
    paths.sort_unstable();
    let add = || update(git, &["--add", "--replace", "--stdin"], &paths);
    let settings = mirror.path.join("info");
    disk::remove_folder(&settings)?;
    match add() {
        Err(error) if ["encod", "BOM"].iter().any(|word| error.to_string().contains(word)) => {
            fs::create_dir(&settings)?;
            fs::write(settings.join("attributes"), "* -working-tree-encoding\n")?;
            add().and(disk::remove_folder(&settings))
        }
        added => added,
    }
}

fn is_readable(path: &Path) -> bool {
    path.is_symlink() || File::open(path).is_ok()
}

/// Git reads a file back unchanged unless it holds a carriage return or an `$Id$`. A large one is not read to find out.
fn may_be_converted(file: &Path) -> bool {
    let is_small = file.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() <= 1 << 20);
    let is_plain = |bytes: Vec<u8>| {
        memchr::memchr(b'\r', &bytes).is_none() && memchr::memmem::find(&bytes, b"$Id").is_none()
    };
    !(is_small && fs::read(file).is_ok_and(is_plain))
}

/// Those of `paths` that are just as a checkout writes them. With rules for line ends, Git can read a file back as
/// something other than what was committed, although nobody has changed it.
fn as_checked_out<'a>(mirror: &Mirror, work: &WorkTree, paths: &[&'a [u8]]) -> Result<Vec<&'a [u8]>> {
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let copies = mirror.transit.join("checked-out");
    disk::remove_folder(&copies)?;
    fs::create_dir(&copies)?;
    let git = mirror.git.with_index(&mirror.transit.join("start-index")).in_work_tree(&copies);
    git.text(&["read-tree", work.start])?;
    git.feed(&["checkout-index", "-z", "--stdin"], &joined(paths))?;
    let mut same = Vec::new();
    for path in paths {
        let (file, copy) = (on_disk(work.root, path), on_disk(&copies, path));
        let size = |file: &Path| {
            file.symlink_metadata().ok().filter(|found| found.is_file()).map(|found| found.len())
        };
        let read = |file: &Path| fs::read(file).with_context(|| format!("cannot read {}", file.display()));
        if size(&file).is_some() && size(&file) == size(&copy) && read(&file)? == read(&copy)? {
            same.push(*path);
        }
    }
    Ok(same)
}
