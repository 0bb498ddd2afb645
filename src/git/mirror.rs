//! The mirror: a Git folder that the bee never sees, where its work is checked, joined and packed.
//! An object of the bee's gets in only through Git's strict checks, and a branch here only ever moves forward.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::command::{Git, complaint, joined, records};
use super::job::{BASE_BUNDLE, Job, MIRROR, ProjectJob, TRANSIT};
use super::lent::{Lent, quoted};
use super::lfs;
use super::trailers::Trailers;
use crate::base::disk;

pub struct Mirror {
    pub git: Git,
    pub path: PathBuf,
    /// For passing files.
    pub transit: PathBuf,
    pub base: String,
    pub branch: String,
    pub bee: String,
    pub lent: Option<Lent>,
    pub project: Option<ProjectJob>,
    pub reviewed: Option<String>,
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
        let mut git = Git::on(&path).as_user(&user_name(&job.bee), &user_email(&job.bee));
        if let Some(lent) = &job.lent {
            let filter = format!("filter.lfs.process={}", lfs::filter_command(Some(&path), lent)?);
            git = git.with_setting(filter).with_setting("filter.lfs.required=true");
        }
        let mirror = Self {
            git,
            path,
            transit: folder.join(TRANSIT),
            base: job.base.clone(),
            branch: job.branch.clone(),
            bee: job.bee.clone(),
            lent: job.lent.clone(),
            project: job.project.clone(),
            reviewed: job.reviewed.clone(),
        };
        if !mirror.path.exists() {
            mirror.create().context("cannot clone the repository")?;
        }
        remove_leftovers(&mirror.path)?;
        mirror.borrow(&mirror.path)?;
        Ok(mirror)
    }

    fn create(&self) -> Result<()> {
        let draft = self.transit.join("mirror");
        disk::remove_folder(&draft)?;
        let git = Git::on(&draft);
        git.init(&self.base)?;
        self.borrow(&draft)?;
        let fetch = |bundle: &Path, refs: &[&str]| {
            let bundle = bundle.to_str().context("the clone's path is not UTF-8")?;
            git.text(
                &[&["fetch", "-q", "--no-write-fetch-head", "--no-auto-maintenance", bundle], refs].concat(),
            )
        };
        match self.project {
            Some(_) => fs::write(draft.join("refs/base"), format!("{}\n", self.base))?,
            None => {
                drop(fetch(&self.transit.join(BASE_BUNDLE), &["HEAD:refs/base", "refs/tags/*:refs/tags/*"])?)
            }
        }
        for entry in fs::read_dir(&self.transit)? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "bundle") {
                fetch(&path, &["refs/heads/*:refs/heads/*"])?;
            }
        }
        Ok(fs::rename(draft, &self.path)?)
    }

    /// Done at each job, since the ruche may have moved and the project's branch too.
    fn borrow(&self, git_folder: &Path) -> Result<()> {
        let Some(lent) = &self.lent else { return Ok(()) };
        if self.project.is_some() {
            // No branch of ours is ever packed.
            fs::write(git_folder.join("packed-refs"), fs::read(lent.refs())?)?;
        }
        Lent::lend(git_folder, &[lent.objects(), lent.modules()])
    }

    /// None of the commits that these reach is the bee's work.
    pub fn given(&self) -> impl Iterator<Item = &str> {
        [&self.base].into_iter().chain(self.project.iter().flat_map(ProjectJob::given)).map(String::as_str)
    }

    /// The commits that the bee was given, and all that it has handed in.
    pub fn held(&self) -> Result<Vec<String>> {
        Ok(self.branches()?.into_iter().map(|(_, tip)| tip).chain(self.given().map(str::to_owned)).collect())
    }

    pub fn trailers(&self) -> Option<Trailers> {
        self.project.as_ref().map(|project| Trailers::new(&self.bee, project.mission))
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

    /// Copies what `commits` reach in another object folder. Each object is hashed again and checked.
    pub fn import(&self, objects: &Path, commits: &[&str]) -> Result<()> {
        let source = self.git.with("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted(objects));
        let held = self.held()?.into_iter();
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

    pub fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        self.git.is_ancestor(older, newer)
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
        self.overlay_some(target, from, to, |_| true)
    }

    pub fn overlay_some(
        &self,
        target: &str,
        from: &str,
        to: &str,
        is_wanted: impl Fn(&[u8]) -> bool,
    ) -> Result<String> {
        let changes = self.git.feed(&["diff-tree", "-r", "-z", from, to], b"")?;
        let changes: Vec<_> = records(&changes).collect();
        let mut entries = Vec::new();
        for [change, path] in changes.as_chunks().0.iter().filter(|[_, path]| is_wanted(path)) {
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
        self.git.commit(
            tree,
            parents,
            &self.trailers().map_or(message.to_owned(), |trailers| trailers.after(message)),
        )
    }

    /// Concludes the merge of the project's branch. It takes the date of `head`, so that it is the same each time.
    pub fn commit_catch_up(&self, tree: &str, head: &str, project: &ProjectJob) -> Result<String> {
        let date = self.git.text(&["log", "-1", "--format=@%ct +0000", head])?;
        let git = self.git.with("GIT_AUTHOR_DATE", &date).with("GIT_COMMITTER_DATE", &date);
        let message = Trailers::new(&self.bee, project.mission).after(&self.catch_up_message(project));
        git.commit(tree, &[head, &project.upstream], &message)
    }

    pub fn catch_up_message(&self, project: &ProjectJob) -> String {
        format!("Merge {} into {}", project.branch, self.branch)
    }

    /// Git checked each path as it entered our index, but not what a `.gitmodules` says.
    fn check_submodule_list(&self, tip: &str) -> Result<()> {
        let is_list = |path: &Vec<u8>| path.to_ascii_lowercase().ends_with(b".gitmodules");
        if self.changed_paths(&self.base, tip)?.iter().any(is_list) {
            self.import(&self.path.join("objects"), &[tip])?;
        }
        Ok(())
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

/// Removes the locks and half-written packs that a killed Git left. No Git may be running there.
pub fn remove_leftovers(git_folder: &Path) -> Result<()> {
    remove_leftovers_older_than(git_folder, Duration::ZERO)
}

pub fn remove_leftovers_older_than(git_folder: &Path, age: Duration) -> Result<()> {
    let is_old = |entry: &fs::DirEntry| {
        entry
            .metadata()
            .and_then(|found| found.modified())
            .is_ok_and(|time| time.elapsed().unwrap_or_default() >= age)
    };
    for entry in fs::read_dir(git_folder)? {
        let entry = entry?;
        let name = entry.file_name();
        let name = name.as_encoded_bytes();
        let holds_loose_objects = name.len() == 2 && git_folder.ends_with("objects");
        if entry.file_type()?.is_dir() {
            if !holds_loose_objects {
                remove_leftovers_older_than(&entry.path(), age)?;
            }
        } else if (name.ends_with(b".lock") || name.starts_with(b"tmp_pack_")) && is_old(&entry) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
