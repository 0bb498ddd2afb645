//! Walks a working tree, and sorts what is there into tracked files, new files and what is left out.
//! It follows no link, and enters no folder that it leaves out.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, FileType};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::bee_git;
use super::command::{Git, joined, records};
use crate::model::generated::generated_folder;
use crate::model::records::{LeftOut, Omission};

/// Paths from the top of a working tree, as Git spells them.
pub type Paths = HashSet<Vec<u8>>;

/// What is known of a working tree before the walk.
pub struct Known<'a> {
    /// Committed files. They are handed in wherever they are.
    pub tracked: HashSet<&'a [u8]>,
    /// New files that the bee added to its index. No `.gitignore` hides them.
    pub staged: HashSet<&'a [u8]>,
    pub submodules: HashSet<&'a [u8]>,
    /// Other worktrees, which are handed in by themselves.
    pub worktrees: &'a Paths,
}

#[derive(Default)]
pub struct Found {
    /// The tracked files and the submodules that are there.
    pub present: Paths,
    pub new: Vec<Vec<u8>>,
    /// Folders of which nothing is known, so that what they tracked stays as it was.
    pub unreadable: Vec<Vec<u8>>,
    pub left_out: Vec<LeftOut>,
}

struct Entry {
    path: Vec<u8>,
    kind: FileType,
}

struct Walk<'a> {
    root: &'a Path,
    known: &'a Known<'a>,
    tracked_folders: HashSet<&'a [u8]>,
    staged_folders: HashSet<&'a [u8]>,
    found: Found,
    /// The folders of the next level.
    folders: Vec<Vec<u8>>,
    /// What this level has that Git may ignore.
    untracked: Vec<Entry>,
}

/// Level by level, so that Git is asked once for each level what it ignores.
pub fn walk(git: &Git, root: &Path, known: &Known) -> Result<Found> {
    let mut walk = Walk {
        root,
        known,
        tracked_folders: folders_of(known.tracked.iter().chain(&known.submodules).copied()),
        staged_folders: folders_of(known.staged.iter().copied()),
        found: Found::default(),
        folders: Vec::new(),
        untracked: Vec::new(),
    };
    walk.sort(list(root, b"").context("cannot list the clone")?)?;
    while !walk.folders.is_empty() || !walk.untracked.is_empty() {
        walk.sort_untracked(git)?;
        for folder in std::mem::take(&mut walk.folders) {
            walk.enter(folder)?;
        }
    }
    Ok(walk.found)
}

pub fn on_disk(root: &Path, path: &[u8]) -> PathBuf {
    root.join(OsStr::from_bytes(path))
}

impl Walk<'_> {
    fn enter(&mut self, folder: Vec<u8>) -> Result<()> {
        let Ok(entries) = list(self.root, &folder) else {
            self.found.left_out.push(LeftOut::folder(&folder, Omission::Unreadable));
            self.found.unreadable.push(folder);
            return Ok(());
        };
        match generated(&folder, &entries).filter(|_| !self.tracked_folders.contains(&*folder)) {
            Some(reason) => self.found.left_out.push(LeftOut::folder(&folder, reason)),
            None => self.sort(entries)?,
        }
        Ok(())
    }

    fn sort(&mut self, entries: Vec<Entry>) -> Result<()> {
        for entry in entries {
            let path = &*entry.path;
            if name(path) == b".git" {
                if path != b".git" && bee_git::has_history(&on_disk(self.root, path)) {
                    self.found.left_out.push(LeftOut::folder(path, Omission::GitFolder));
                }
            } else if entry.kind.is_dir() {
                self.sort_folder(entry);
            } else if !entry.kind.is_file() && !entry.kind.is_symlink() {
                let special = LeftOut::new(path, Omission::SpecialFile);
                let is_read_by_git = matches!(name(path), b".gitignore" | b".gitattributes");
                ensure!(
                    !is_read_by_git,
                    "{} is a pipe, on which Git would wait for ever; remove it",
                    special.path
                );
                self.found.left_out.push(special);
            } else if self.known.tracked.contains(path) {
                self.found.present.insert(entry.path);
            } else if self.known.staged.contains(path) {
                self.found.new.push(entry.path);
            } else {
                self.untracked.push(entry);
            }
        }
        Ok(())
    }

    fn sort_folder(&mut self, entry: Entry) {
        let path = &*entry.path;
        if self.known.submodules.contains(path) {
            self.name_submodule_content(path);
            self.found.present.insert(entry.path);
        } else if self.tracked_folders.contains(path) || self.staged_folders.contains(path) {
            self.folders.push(entry.path);
        } else if !self.known.worktrees.contains(path) {
            self.untracked.push(entry);
        }
    }

    fn sort_untracked(&mut self, git: &Git) -> Result<()> {
        if self.untracked.is_empty() {
            return Ok(());
        }
        // Without `./`, Git would read a name that starts with a colon as an option.
        let paths = joined(self.untracked.iter().map(|entry| [b"./", &*entry.path].concat()));
        let (_, ignored) = git.ask(&["check-ignore", "--no-index", "-z", "--stdin"], &paths)?;
        let ignored: HashSet<_> = records(&ignored).filter_map(|path| path.strip_prefix(b"./")).collect();
        for Entry { path, kind } in std::mem::take(&mut self.untracked) {
            match (ignored.contains(&*path), kind.is_dir()) {
                (false, true) => self.folders.push(path),
                (false, false) => self.found.new.push(path),
                (true, false) => self.found.left_out.push(LeftOut::new(&path, Omission::Ignored)),
                (true, true) => self.name_ignored_folder(&path),
            }
        }
        Ok(())
    }

    fn name_ignored_folder(&mut self, folder: &[u8]) {
        let reason = match list(self.root, folder) {
            Ok(entries) if entries.iter().all(|entry| self.known.worktrees.contains(&entry.path)) => return,
            Ok(entries) => generated(folder, &entries),
            Err(_) => None,
        };
        self.found.left_out.push(LeftOut::folder(folder, reason.unwrap_or(Omission::Ignored)));
    }

    /// A branch holds only a submodule's commit, so whatever lies under its path stays in the clone.
    fn name_submodule_content(&mut self, folder: &[u8]) {
        let whole = LeftOut::folder(folder, Omission::Submodule);
        match list(self.root, folder) {
            Ok(entries) if entries.iter().all(|entry| name(&entry.path) != b".git") => {
                self.found.left_out.extend(entries.iter().map(|entry| match entry.kind.is_dir() {
                    true => LeftOut::folder(&entry.path, Omission::Submodule),
                    false => LeftOut::new(&entry.path, Omission::Submodule),
                }));
            }
            _ => self.found.left_out.push(whole),
        }
    }
}

fn list(root: &Path, folder: &[u8]) -> io::Result<Vec<Entry>> {
    let prefix = if folder.is_empty() { Vec::new() } else { [folder, b"/"].concat() };
    // By way of `.`, which fails in a folder that can be listed but not entered.
    let entries = fs::read_dir(on_disk(root, &prefix).join("."))?.map(|entry| {
        let entry = entry?;
        Ok(Entry { path: [&*prefix, &entry.file_name().into_vec()].concat(), kind: entry.file_type()? })
    });
    entries.collect()
}

fn generated(folder: &[u8], entries: &[Entry]) -> Option<Omission> {
    generated_folder(name(folder), &entries.iter().map(|entry| name(&entry.path)).collect::<Vec<_>>())
}

pub fn name(path: &[u8]) -> &[u8] {
    memchr::memrchr(b'/', path).map_or(path, |slash| &path[slash + 1..])
}

fn folders_of<'a>(files: impl Iterator<Item = &'a [u8]>) -> HashSet<&'a [u8]> {
    let mut folders = HashSet::new();
    for file in files {
        for slash in memchr::memrchr_iter(b'/', file) {
            if !folders.insert(&file[..slash]) {
                break;
            }
        }
    }
    folders
}
