//! The mirror: a Git folder that the bee never sees, where its work is checked, joined and packed.
//! An object of the bee's gets in only through Git's strict checks, and a branch here only ever moves forward.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::command::{Git, complaint, joined, records};
use super::job::{BASE_BUNDLE, Job, MIRROR, Packed, TRANSIT};
use crate::base::{disk, text};

const LARGEST_DIFF: u64 = 8 << 20;

pub struct Mirror {
    pub git: Git,
    pub path: PathBuf,
    /// For passing files.
    pub transit: PathBuf,
    pub base: String,
    pub branch: String,
    pub bee: String,
}

/// A tree, and the commit that it is to follow.
#[derive(Clone)]
pub struct Line {
    pub parent: String,
    pub tree: String,
}

impl Mirror {
    /// Makes it from the bundles in `transit`, the first time.
    pub fn open(job: &Job, folder: &Path) -> Result<Self> {
        let path = folder.join(MIRROR);
        let mut git = Git::on(&path);
        for (name, email) in
            [("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"), ("GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL")]
        {
            git = git.with(name, user_name(&job.bee)).with(email, user_email(&job.bee));
        }
        let mirror = Self {
            git,
            path,
            transit: folder.join(TRANSIT),
            base: job.base.clone(),
            branch: job.branch.clone(),
            bee: job.bee.clone(),
        };
        if !mirror.path.exists() {
            mirror.create().context("cannot clone the repository")?;
        }
        remove_leftovers(&mirror.path)?;
        Ok(mirror)
    }

    fn create(&self) -> Result<()> {
        let draft = self.transit.join("mirror");
        disk::remove_folder(&draft)?;
        let git = Git::on(&draft);
        git.text(&["init", "-q", "--bare", "--template=", self.object_format()])?;
        let fetch = |bundle: &Path, refs: &str| {
            let bundle = bundle.to_str().context("the clone's path is not UTF-8")?;
            git.text(&["fetch", "-q", "--no-write-fetch-head", "--no-auto-maintenance", bundle, refs])
        };
        fetch(&self.transit.join(BASE_BUNDLE), "HEAD:refs/base")?;
        for entry in fs::read_dir(&self.transit)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "bundle") {
                fetch(&path, "refs/heads/*:refs/heads/*")?;
            }
        }
        Ok(fs::rename(draft, &self.path)?)
    }

    pub fn object_format(&self) -> &'static str {
        if self.base.len() == 40 { "--object-format=sha1" } else { "--object-format=sha256" }
    }

    /// Remembers the size and time of each file of the clone, so that only those that changed are read.
    pub fn index(&self) -> PathBuf {
        self.path.join("index")
    }

    /// Each branch that has been handed in, with its tip.
    pub fn branches(&self) -> Result<Vec<(String, String)>> {
        let listed =
            self.git.text(&["for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads"])?;
        let pairs = listed.lines().filter_map(|line| line.split_once(' '));
        Ok(pairs.map(|(name, tip)| (name.to_owned(), tip.to_owned())).collect())
    }

    /// Those of `ids` that are commits here.
    pub fn known<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Result<HashSet<String>> {
        let ids: String = ids.map(|id| format!("{id}\n")).collect();
        let found =
            self.git.feed(&["cat-file", "--batch-check=%(objectname) %(objecttype)"], ids.as_bytes())?;
        let found = String::from_utf8(found)?;
        Ok(found.lines().filter_map(|line| line.strip_suffix(" commit")).map(str::to_owned).collect())
    }

    /// Copies what `commits` reach in another object folder. Each object is hashed again and checked.
    pub fn import(&self, objects: &Path, commits: &[&str]) -> Result<()> {
        let source = self.git.with("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted(objects));
        let held = self.branches()?.into_iter().map(|(_, tip)| tip).chain([self.base.clone()]);
        let revisions: String = commits
            .iter()
            .map(|commit| format!("{commit}\n"))
            .chain(held.map(|tip| format!("^{tip}\n")))
            .collect();
        source.stream(&["pack-objects", "-q", "--revs", "--stdout"], revisions.as_bytes(), |pack| {
            let checked = self.git.command(&["index-pack", "--strict", "--stdin"]).stdin(pack).output()?;
            let reason = complaint(&checked.stderr);
            match checked.status.success() {
                true => Ok(()),
                false if reason.contains("fsck error") => Err(Unsafe(reason).into()),
                false => bail!("git index-pack: {reason}"),
            }
        })
    }

    pub fn tree(&self, commit: &str) -> Result<String> {
        self.git.text(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")])
    }

    /// True of a commit and itself.
    pub fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(older == newer || self.git.ask(&["merge-base", "--is-ancestor", older, newer], b"")?.0)
    }

    /// Where two commits' histories part, if they share any.
    pub fn fork(&self, one: &str, other: &str) -> Result<Option<String>> {
        let (found, commit) = self.git.ask(&["merge-base", one, other], b"")?;
        Ok(found.then(|| String::from_utf8_lossy(&commit).trim().to_owned()))
    }

    pub fn changed_paths(&self, from: &str, to: &str) -> Result<HashSet<Vec<u8>>> {
        let changed = self.git.feed(&["diff-tree", "-r", "-z", "--name-only", from, to], b"")?;
        Ok(records(&changed).map(<[u8]>::to_vec).collect())
    }

    /// Whether `target` has, file for file, every change between `from` and `to`.
    pub fn has_changes(&self, target: &str, from: &str, to: &str) -> Result<bool> {
        Ok(self.changed_paths(from, to)?.is_disjoint(&self.changed_paths(to, target)?))
    }

    /// The tree of `target`, with each file that changed between `from` and `to` as it is in `to`.
    pub fn overlay(&self, target: &str, from: &str, to: &str) -> Result<String> {
        let changes = self.git.feed(&["diff-tree", "-r", "-z", from, to], b"")?;
        let changes: Vec<_> = records(&changes).collect();
        let mut entries = Vec::new();
        for [change, path] in changes.as_chunks().0 {
            let [_, mode, _, id, _] = std::str::from_utf8(change)?.split(' ').collect::<Vec<_>>()[..] else {
                bail!("Git's list of changes is not understood");
            };
            entries.push([format!("{mode} {id}\t").as_bytes(), path].concat());
        }
        let git = self.git.with_index(&self.transit.join("overlay-index"));
        git.text(&["read-tree", target])?;
        git.feed(&["update-index", "-z", "--index-info"], &joined(entries))?;
        git.text(&["write-tree"])
    }

    /// The last commit of a line: its parent, if that has its tree already.
    pub fn close(&self, line: &Line) -> Result<String> {
        if self.tree(&line.parent)? == line.tree {
            return Ok(line.parent.clone());
        }
        self.commit(&line.tree, &[&line.parent], &format!("Keep what {} left uncommitted", self.bee))
    }

    /// Moves a branch to a commit that has the line's tree and follows both its parent and the branch's `earlier` tip.
    /// So the same line gives the same tip again, and whoever took the earlier tip can take this one without force.
    pub fn advance(&self, branch: &str, earlier: Option<&str>, line: &Line) -> Result<String> {
        let tip = match earlier {
            Some(earlier) if self.is_ancestor(&line.parent, earlier)? => {
                self.close(&Line { parent: earlier.to_owned(), tree: line.tree.clone() })?
            }
            Some(earlier) if !self.is_ancestor(earlier, &line.parent)? => {
                let message = format!("Replace what {} handed in earlier", self.bee);
                self.commit(&line.tree, &[&self.close(line)?, earlier], &message)?
            }
            _ => self.close(line)?,
        };
        if earlier != Some(&tip) {
            self.check_submodule_list(&tip)?;
            self.git.text(&["update-ref", &format!("refs/heads/{branch}"), &tip])?;
        }
        Ok(tip)
    }

    fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let mut args = vec!["commit-tree", "-m", message, tree];
        args.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        self.git.text(&args)
    }

    /// Git checked each path as it entered our index, but not what a `.gitmodules` says.
    fn check_submodule_list(&self, tip: &str) -> Result<()> {
        let is_list = |path: &Vec<u8>| path.to_ascii_lowercase().ends_with(b".gitmodules");
        if self.changed_paths(&self.base, tip)?.iter().any(is_list) {
            self.import(&self.path.join("objects"), &[tip])?;
        }
        Ok(())
    }

    /// Writes a branch's diff and its bundle from the same objects, so that what is read is what is taken.
    pub fn pack(&self, name: &str, tip: &str) -> Result<Packed> {
        let commits = format!("{}..{tip}", self.base);
        let from = self.fork(&self.base, tip)?.unwrap_or_else(|| self.base.clone());
        let log = self.git.text(&["log", "--reverse", "--format=%h %s", &commits])?;
        let summary = self.git.text(&["diff", "--shortstat", &from, tip])?;
        let mut packed = Packed {
            name: name.to_owned(),
            tip: tip.to_owned(),
            commits: log.lines().count() as u64,
            summary: if summary.is_empty() { "no file changed" } else { summary.trim() }.to_owned(),
            diff_is_cut: false,
        };
        let mut diff = File::create(self.transit.join(packed.diff_file()))?;
        writeln!(diff, "{}\n", text::shorten_middle(&log, LARGEST_DIFF as usize / 8))?;
        let patch = ["diff", "--stat=100", "--summary", "--patch", &from, tip];
        let written = self
            .git
            .stream(&patch, b"", |patch| Ok(io::copy(&mut patch.take(LARGEST_DIFF + 1), &mut diff)?))?;
        packed.diff_is_cut = written > LARGEST_DIFF;

        let bundle = File::create(self.transit.join(packed.bundle_file()))?;
        let range = format!("{}..refs/heads/{name}", self.base);
        let bundled = self.git.command(&["bundle", "create", "-q", "-", &range]).stdout(bundle).output()?;
        ensure!(bundled.status.success(), "git bundle: {}", complaint(&bundled.stderr));
        Ok(packed)
    }
}

/// Objects that Git's checks refuse, such as a tree that would write into `.git`.
#[derive(Debug)]
pub struct Unsafe(String);

impl std::fmt::Display for Unsafe {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Git refuses it as unsafe: {}", self.0)
    }
}

impl std::error::Error for Unsafe {}

pub fn user_name(bee: &str) -> String {
    format!("{bee} (bee)")
}

pub fn user_email(bee: &str) -> String {
    format!("{bee}@bee.invalid")
}

/// In a list of folders, Git would split an unquoted one at a colon.
fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""))
}

/// Removes the locks and half-written packs that a killed Git left. No Git may be running there.
pub fn remove_leftovers(git_folder: &Path) -> Result<()> {
    for entry in fs::read_dir(git_folder)? {
        let entry = entry?;
        let name = entry.file_name();
        let name = name.as_encoded_bytes();
        let holds_loose_objects = name.len() == 2 && git_folder.ends_with("objects");
        if entry.file_type()?.is_dir() {
            if !holds_loose_objects {
                remove_leftovers(&entry.path())?;
            }
        } else if name.ends_with(b".lock") || name.starts_with(b"tmp_pack_") {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
