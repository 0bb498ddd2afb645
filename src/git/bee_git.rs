//! Reads a bee's `.git` as plain files: its HEAD, branches, stash and worktrees.
//! Nothing here fails or follows a link: what cannot be read is taken to be absent.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::model::mission::is_commit;

const LARGEST_FILE: u64 = 16 << 20;
const DEEPEST: usize = 32;
/// Where a rebase or a merge that is half done keeps the changes that it put aside.
const AUTOSTASHES: [&str; 3] = ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"];

#[derive(Default)]
pub struct BeeGit {
    pub path: PathBuf,
    pub head: Head,
    /// Our own mark of the base, which a repository that the bee made in the clone's place lacks.
    pub base: Option<String>,
    pub branches: BTreeMap<String, String>,
    pub stashes: Vec<String>,
    pub autostashes: Vec<String>,
    /// Commits at which a detached HEAD was left.
    pub abandoned: Vec<String>,
    pub worktrees: Vec<Worktree>,
    /// The other side of a merge that is half done.
    pub merging: Option<String>,
}

#[derive(Default)]
pub struct Head {
    pub branch: Option<String>,
    /// Absent on a branch that has no commit yet.
    pub commit: Option<String>,
}

pub struct Worktree {
    pub name: String,
    pub head: Head,
    /// Its own part of the `.git`.
    pub git_folder: PathBuf,
    /// As the bee saw it.
    pub path: PathBuf,
    /// From the clone, if it lies inside.
    pub inside: Option<PathBuf>,
}

impl BeeGit {
    /// Reads nothing unless its objects and refs are plain files in plain folders.
    pub fn read(work: &Path) -> Self {
        let path = work.join(".git");
        if !is_folder(&path) || !["objects", "refs"].iter().all(|name| is_plain(&path.join(name), DEEPEST)) {
            return Self { path, ..Self::default() };
        }
        let mut refs = BTreeMap::new();
        for line in text(&path.join("packed-refs")).lines() {
            refs.extend(line.split_once(' ').map(|(id, name)| (name.to_owned(), id.to_owned())));
        }
        read_loose_refs(&path.join("refs"), "refs", &mut refs);
        refs.retain(|_, id| is_commit(id));
        let branches: BTreeMap<_, _> = refs
            .iter()
            .filter_map(|(name, id)| Some((name.strip_prefix("refs/heads/")?.to_owned(), id.clone())))
            .collect();

        let stash_log = text(&path.join("logs/refs/stash"));
        let mut stashes: Vec<_> =
            stash_log.lines().filter_map(|line| line.split(' ').nth(1)).map(str::to_owned).collect();
        stashes.extend(refs.get("refs/stash").cloned());
        stashes.retain(|id| is_commit(id));
        stashes.sort();
        stashes.dedup();
        let autostashes = AUTOSTASHES.map(|name| text(&path.join(name)).trim().to_owned());

        Self {
            head: read_head(&path, &branches),
            base: refs.get("refs/base").cloned(),
            stashes,
            autostashes: autostashes.into_iter().filter(|id| is_commit(id)).collect(),
            abandoned: abandoned(&text(&path.join("logs/HEAD"))),
            worktrees: read_worktrees(work, &branches),
            merging: Some(text(&path.join("MERGE_HEAD")).trim().to_owned()).filter(|id| is_commit(id)),
            branches,
            path,
        }
    }

    /// From now on, as if it pointed at the commits that hand-in has made of its own.
    pub fn rename(&mut self, renamed: &HashMap<String, String>) {
        let heads = self.worktrees.iter_mut().map(|worktree| &mut worktree.head).chain([&mut self.head]);
        let others = self.branches.values_mut().chain(&mut self.stashes).chain(&mut self.autostashes);
        for commit in heads.filter_map(|head| head.commit.as_mut()).chain(others).chain(&mut self.abandoned) {
            if let Some(new) = renamed.get(commit) {
                commit.clone_from(new);
            }
        }
    }

    /// Every commit that something here points at.
    pub fn commits(&self) -> Vec<&str> {
        let heads = self.worktrees.iter().map(|worktree| &worktree.head).chain([&self.head]);
        let mut commits: Vec<_> = heads
            .filter_map(|head| head.commit.as_ref())
            .chain(self.branches.values())
            .chain(&self.stashes)
            .chain(&self.autostashes)
            .chain(&self.abandoned)
            .map(String::as_str)
            .collect();
        commits.sort_unstable();
        commits.dedup();
        commits
    }
}

/// Whether a repository has anything that a ref points at.
pub fn has_history(git_folder: &Path) -> bool {
    let mut refs = BTreeMap::new();
    if is_folder(&git_folder.join("refs")) {
        read_loose_refs(&git_folder.join("refs"), "refs", &mut refs);
    }
    !refs.is_empty() || is_file(&git_folder.join("packed-refs")) || is_folder(&git_folder.join("reftable"))
}

pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

pub fn is_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_file())
}

/// Git would wait for ever on a pipe, and would write through a link.
fn is_plain(folder: &Path, depth: usize) -> bool {
    let is_plain_entry = |entry: fs::DirEntry| {
        entry
            .file_type()
            .is_ok_and(|kind| kind.is_file() || (depth > 0 && is_plain(&entry.path(), depth - 1)))
    };
    is_folder(folder)
        && fs::read_dir(folder).is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(is_plain_entry)))
}

pub fn text(path: &Path) -> String {
    let mut bytes = Vec::new();
    if is_file(path) {
        let _ = fs::File::open(path).and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn read_loose_refs(folder: &Path, prefix: &str, refs: &mut BTreeMap<String, String>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = format!("{prefix}/{}", entry.file_name().to_string_lossy());
        if is_folder(&entry.path()) {
            read_loose_refs(&entry.path(), &name, refs);
        } else if !name.ends_with(".lock") {
            refs.insert(name, text(&entry.path()).trim().to_owned());
        }
    }
}

fn read_head(git_folder: &Path, branches: &BTreeMap<String, String>) -> Head {
    let head = text(&git_folder.join("HEAD"));
    match head.trim().strip_prefix("ref: refs/heads/") {
        Some(branch) => Head { branch: Some(branch.to_owned()), commit: branches.get(branch).cloned() },
        None => Head { branch: None, commit: Some(head.trim().to_owned()).filter(|id| is_commit(id)) },
    }
}

/// Git's log of HEAD names a detached one by its commit, in `checkout: moving from COMMIT to BRANCH`.
fn abandoned(log: &str) -> Vec<String> {
    let left = |line: &str| {
        let from = line.split_once("\tcheckout: moving from ")?.1.split(' ').next()?;
        is_commit(from).then(|| from.to_owned())
    };
    log.lines().filter_map(left).collect()
}

fn read_worktrees(work: &Path, branches: &BTreeMap<String, String>) -> Vec<Worktree> {
    let mut worktrees = Vec::new();
    let entries = fs::read_dir(work.join(".git/worktrees")).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| is_folder(&entry.path())) {
        let name = entry.file_name().to_string_lossy().into_owned();
        let link = text(&entry.path().join("gitdir"));
        let Some(path) = link.trim_end().strip_suffix("/.git") else { continue };
        worktrees.push(Worktree {
            head: read_head(&entry.path(), branches),
            git_folder: entry.path(),
            inside: find_inside(work, path, &name),
            path: path.into(),
            name,
        });
    }
    worktrees.sort_by(|one, other| one.name.cmp(&other.name));
    worktrees
}

/// The bee saw the clone at another path, so each tail of the worktree's path is tried.
fn find_inside(work: &Path, path: &str, name: &str) -> Option<PathBuf> {
    let tails = path.match_indices('/').map(|(slash, _)| Path::new(&path[slash + 1..]));
    let is_it = |tail: &&Path| {
        tail.components().all(|part| matches!(part, std::path::Component::Normal(_)))
            && tail.ancestors().all(|folder| is_folder(&work.join(folder)))
            && text(&work.join(tail).join(".git")).trim_end().ends_with(&format!("/worktrees/{name}"))
    };
    tails.into_iter().find(is_it).map(Path::to_owned)
}
