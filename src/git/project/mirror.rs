//! The ruche's own copy of a project: its branch and tags, every base that a mission has had, and the branches to merge.
//! No bee ever sees it. Whoever holds one has its lock, so keep it for one task and no longer.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::source::Source;
use super::supplies::{Supplies, pin};
use crate::base::{disk, text};
use crate::git::command::{Git, complaint, lines, records};
use crate::git::lent::quoted;
use crate::git::lfs;
use crate::git::listing::Listing;
use crate::git::merge::{Merged, in_short};
use crate::git::mirror::remove_leftovers_older_than;
use crate::git::trailers::Trailers;
use crate::model::ids::MissionId;
use crate::model::mission::is_commit;
use crate::model::records::Branch;

pub(super) const TIP: &str = "refs/source/tip";
/// The Git of a supervisor that was killed finishes its work, and holds each lock for far less than this.
const LEFT_OVER: Duration = Duration::from_secs(60);

pub struct ProjectMirror {
    pub(super) git: Git,
    folder: PathBuf,
    _lock: File,
}

pub enum Joined {
    Commit(String),
    /// The files, in words.
    Conflicts(String),
}

impl ProjectMirror {
    pub fn open(folder: &Path) -> Result<Self> {
        disk::private_folder(folder)?;
        let lock = File::open(folder)?;
        lock.lock().context("cannot lock the project's mirror")?;
        remove_leftovers_older_than(folder, LEFT_OVER)?;
        Ok(Self { git: Git::on(&folder.join("git")), folder: folder.to_owned(), _lock: lock })
    }

    /// Gives the branch, which is the repository's default if none is asked for. Makes the mirror, the first time.
    pub fn find_branch(&self, source: &Source, asked: &str) -> Result<String> {
        let address = &source.address;
        let listed = source.list(&self.git, &["HEAD", "refs/heads/*"])?;
        let branches: Vec<_> =
            listed.iter().filter_map(|(name, id)| Some((name.strip_prefix("refs/heads/")?, id))).collect();
        let names: Vec<_> = branches.iter().map(|(name, _)| *name).collect();
        let (_, any_commit) = branches
            .first()
            .with_context(|| format!("{address} has no branch yet; push a first commit there"))?;
        let default = listed
            .iter()
            .find_map(|(name, value)| value.strip_prefix("ref: refs/heads/").filter(|_| name == "HEAD"));
        let only = Some(names[0]).filter(|_| names.len() == 1);
        let usual = ["main", "master"].into_iter().find(|name| names.contains(name));
        let branch = Some(asked).filter(|asked| !asked.is_empty()).or(default).or(only).or(usual);
        let all = in_short(&names);
        let branch = branch.with_context(|| {
            format!("{address} names no default branch; choose one of {all} with --branch")
        })?;
        ensure!(names.contains(&branch), "{address} has no branch `{branch}`; its branches are {all}");
        if !self.folder.join("git/HEAD").exists() {
            self.git.init(any_commit)?;
        }
        Ok(branch.to_owned())
    }

    /// Gives the branch's tip.
    pub fn fetch(&self, source: &Source, branch: &str) -> Result<String> {
        if !self.folder.join("git/HEAD").exists() {
            self.find_branch(source, branch)?;
        }
        let fetched = source.fetch(
            &self.git,
            &["--prune"],
            &[&format!("+refs/heads/{branch}:{TIP}"), "+refs/tags/*:refs/tags/*"],
        );
        if fetched.as_ref().is_err_and(|error| format!("{error:#}").contains("couldn't find remote ref")) {
            self.find_branch(source, branch)?;
        }
        fetched.and_then(|()| self.tip())
    }

    /// As it was last fetched.
    pub fn tip(&self) -> Result<String> {
        self.git.text(&["rev-parse", "--verify", TIP])
    }

    /// Fetches the submodules and LFS content of a commit. Gives a sentence for each that its clones will lack.
    pub fn fetch_supplies(&self, source: &Source, commit: &str) -> Result<Vec<String>> {
        self.supplies().fetch(&self.git, commit, source)
    }

    /// Packs the mirror when it has grown untidy. Nothing that is pinned is lost.
    pub fn tidy(&self) -> Result<()> {
        self.git
            .with_setting("gc.auto=6700")
            .with_setting("gc.autoDetach=false")
            .text(&["gc", "--auto", "-q"])
            .map(drop)
    }

    /// The commit that a branch, a tag or an id names at the source, fetched and pinned.
    pub fn resolve(&self, source: &Source, name: &str) -> Result<String> {
        let [branch, tag] = ["heads", "tags"].map(|kind| format!("refs/{kind}/{name}"));
        let listed = source.list(&self.git, &[&branch, &tag])?;
        let named = [&*branch, &tag].into_iter().find(|wanted| listed.iter().any(|(name, _)| name == wanted));
        let here =
            |name: &str| self.git.text(&["rev-parse", "-q", "--verify", &format!("{name}^{{commit}}")]);
        let fetch = |name: &str| {
            source
                .fetch(&self.git, &[], &[&format!("+{name}:refs/source/base")])
                .and_then(|()| here("refs/source/base"))
        };
        let is_id = name.len() >= 4 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        // The mirror also holds missions' work, which must not become a base without its marks.
        let on_branch = || here(name).ok().filter(|commit| self.is_ancestor(commit, TIP).unwrap_or(false));
        let commit = match named {
            Some(named) => Some(fetch(named)?),
            None if is_id => {
                on_branch().or_else(|| (is_commit(name) && here(name).is_err()).then(|| fetch(name).ok())?)
            }
            None => None,
        };
        let commit = commit.with_context(|| {
            format!("{} has no branch, tag or commit `{name}`; a commit off the project's branch is named by its own branch", source.address)
        })?;
        self.pin(&commit).map(|()| commit)
    }

    pub fn pin(&self, commit: &str) -> Result<()> {
        self.git.text(&["update-ref", &pin(commit), commit]).map(drop)
    }

    /// Takes in a branch that was handed in. `open` gives each of its stored files by its SHA-256.
    pub fn import(&self, branch: &Branch, open: impl Fn(&str) -> Result<File>) -> Result<()> {
        for sha256 in branch.notable.lfs.iter().filter(|sha256| !lfs::stored(&self.folder, sha256).exists()) {
            lfs::store(&self.folder, open(sha256)?)?;
        }
        if self.git.known([&*branch.tip])?.is_empty() {
            let taken = self
                .git
                .command(&["bundle", "unbundle", "/dev/stdin"])
                .stdin(open(&branch.bundle)?)
                .output()?;
            ensure!(taken.status.success(), "git bundle: {}", complaint(&taken.stderr));
        }
        self.pin(&branch.tip)
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        self.git.is_ancestor(older, newer)
    }

    /// One commit that has both: either of them if it has the other already, or else a merge in the bee's name.
    pub fn join(
        &self,
        ours: &str,
        theirs: &str,
        bee: &str,
        mission: MissionId,
        message: &str,
    ) -> Result<Joined> {
        if self.is_ancestor(theirs, ours)? {
            return Ok(Joined::Commit(ours.to_owned()));
        }
        if self.is_ancestor(ours, theirs)? {
            return Ok(Joined::Commit(theirs.to_owned()));
        }
        let merged = Merged::of(&self.git, ours, theirs)?;
        if !merged.stages.is_empty() {
            return Ok(Joined::Conflicts(merged.conflicts_in_words()));
        }
        let git = self.git.as_user(&crate::git::mirror::user_name(bee), &crate::git::mirror::user_email(bee));
        git.commit(&merged.tree, &[ours, theirs], &Trailers::new(bee, mission).after(message))
            .map(Joined::Commit)
    }

    /// The files in which `commit`, of this bundle, conflicts with `tip`, in words. It writes only in `scratch`.
    pub fn conflicts(&self, tip: &str, commit: &str, bundle: File, scratch: &Path) -> Result<Option<String>> {
        let borrowed = quoted(&self.folder.join("git/objects"));
        let git =
            self.git.with("GIT_OBJECT_DIRECTORY", scratch).with("GIT_ALTERNATE_OBJECT_DIRECTORIES", borrowed);
        let taken = git.command(&["bundle", "unbundle", "/dev/stdin"]).stdin(bundle).output()?;
        ensure!(taken.status.success(), "git bundle: {}", complaint(&taken.stderr));
        let merged = Merged::of(&git, tip, commit)?;
        Ok((!merged.stages.is_empty()).then(|| merged.conflicts_in_words()))
    }

    /// Whether merging `commit` into `tip` would change no file, as after a squash or a rebase on the forge.
    pub fn adds_nothing(&self, tip: &str, commit: &str) -> Result<bool> {
        let files = self.git.text(&["rev-parse", &format!("{tip}^{{tree}}")])?;
        Ok(Merged::of(&self.git, tip, commit)
            .is_ok_and(|merged| merged.stages.is_empty() && merged.tree == files))
    }

    /// Refuses a branch that points at something which would not be at the source, or that still holds conflict markers.
    /// With no `source`, it goes by what is here already.
    pub fn require_whole(
        &self,
        source: Option<&Source>,
        branch: &Branch,
        conflicts: &[String],
    ) -> Result<()> {
        let missing = in_short(&branch.notable.lfs_missing);
        ensure!(missing.is_empty(), "it points at LFS content that was not handed in: {missing}");
        let lacks = source.map(|source| self.fetch_supplies(source, &branch.tip)).transpose()?;
        let lacks = lacks.unwrap_or_else(|| vec!["it was not fetched".to_owned()]);
        if let Some(moved) =
            branch.notable.moved_submodules.iter().find(|moved| !self.supplies().has_submodule(&moved.commit))
        {
            let (path, commit) = (text::one_line(&moved.path), text::commit(&moved.commit));
            bail!(
                "it points the submodule {path} at {commit}, which nobody else could fetch ({}); push that commit from the \
                 mission's clone, which is kept",
                lacks.join("; ")
            );
        }
        let marked = self.with_markers(&branch.tip, conflicts)?;
        ensure!(
            marked.is_empty(),
            "conflict markers are still in {marked}; send it back with `opencomb mission rework`"
        );
        Ok(())
    }

    /// Those of `conflicts` that still hold conflict markers, in words.
    pub fn with_markers(&self, commit: &str, conflicts: &[String]) -> Result<String> {
        if conflicts.is_empty() {
            return Ok(String::new());
        }
        let search = ["grep", "-z", "-l", "-E", "^(<{7}|>{7}) ", commit, "--"];
        let search: Vec<_> = search.into_iter().chain(conflicts.iter().map(String::as_str)).collect();
        let (_, marked) = self.git.with("GIT_LITERAL_PATHSPECS", "1").ask(&search, b"")?;
        Ok(in_short(records(&marked).map(|found| String::from_utf8_lossy(&found[commit.len() + 1..]))))
    }

    /// Sends the LFS content first, so that no pointer is ever there without it.
    pub fn push(&self, source: &Source, work: &Branch, commit: &str, to: &str) -> Result<()> {
        if !work.notable.lfs.is_empty() {
            let server = Supplies::lfs_server(&self.git, &Listing::of(&self.git, commit)?, source);
            source.push_lfs(
                &self.git,
                &work.notable.lfs,
                &self.folder,
                server.context("its LFS content has nowhere to go")?.as_ref(),
            )?;
        }
        source.push(&self.git, commit, to)
    }

    /// Writes a pack of what `commit` reaches, less what those of `have` that are here do.
    pub fn write_history(&self, commit: &str, have: &[String], into: &mut File) -> Result<()> {
        let have = self.git.known(have.iter().map(String::as_str).filter(|id| is_commit(id)))?;
        let revisions = lines([commit.to_owned()].into_iter().chain(have.iter().map(|id| format!("^{id}"))));
        self.git.stream(&["pack-objects", "-q", "--revs", "--stdout"], &revisions, |mut pack| {
            Ok(std::io::copy(&mut pack, into).map(drop)?)
        })
    }

    /// For a project that is gone, and that no mission needs.
    pub fn remove(self) -> Result<()> {
        Ok(fs::remove_dir_all(&self.folder)?)
    }

    pub(super) fn supplies(&self) -> Supplies<'_> {
        Supplies { folder: &self.folder, if_unlisted: None }
    }
}
