//! A project's repository on this host, which is its owner's: read with the owner's own Git settings.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::git::command::{NO_GIT, complaint};

pub struct LocalRepository {
    /// The one that all its worktrees share.
    pub git_folder: PathBuf,
    is_bare: bool,
    top: PathBuf,
}

impl LocalRepository {
    pub fn at(path: &Path) -> Result<Self> {
        ensure!(
            path.is_dir(),
            "there is no folder {}; give the path of a Git repository on this host",
            path.display()
        );
        let asked = [
            "rev-parse",
            "--is-bare-repository",
            "--path-format=absolute",
            "--git-common-dir",
            "--show-prefix",
        ];
        let facts = ask(path, &asked).with_context(|| {
            format!("{} is no Git repository that the supervisor can read", path.display())
        })?;
        match facts.lines().collect::<Vec<_>>()[..] {
            [bare, git_folder] | [bare, git_folder, ""] => {
                Ok(Self { git_folder: git_folder.into(), is_bare: bare == "true", top: path.to_owned() })
            }
            _ => bail!("{} is a folder inside a repository; give the repository's top", path.display()),
        }
    }

    /// Whether its owner has one at `path`.
    pub fn has_submodule(&self, path: &str) -> bool {
        ask(&self.top, &["--literal-pathspecs", "ls-files", "-z", "--stage", "--", path])
            .is_ok_and(|entry| entry.starts_with("160000 ") && entry.ends_with(&format!("\t{path}\0")))
    }

    /// A branch that is checked out moves only if its working tree can follow with nothing lost.
    pub fn require_movable(&self, branch: &str) -> Result<()> {
        let worktrees = ask(&self.git_folder, &["worktree", "list", "--porcelain", "-z"])?;
        for worktree in worktrees.split("\0\0").map(|worktree| worktree.split('\0').collect::<Vec<_>>()) {
            let Some(path) =
                worktree[0].strip_prefix("worktree ").map(Path::new).filter(|path| path.is_dir())
            else {
                continue;
            };
            if worktree.contains(&"bare") {
                continue;
            }
            let own = PathBuf::from(ask(path, &["rev-parse", "--absolute-git-dir"])?.trim_end());
            let wanted = format!("refs/heads/{branch}");
            let names_it =
                |file: &str| std::fs::read_to_string(own.join(file)).is_ok_and(|name| name.trim() == wanted);
            let is_on_it = worktree.contains(&&*format!("branch {wanted}"));
            let is_busy = ["rebase-merge/head-name", "rebase-apply/head-name"].into_iter().any(names_it)
                || is_on_it
                    && ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"]
                        .iter()
                        .any(|file| own.join(file).exists());
            let place = path.display();
            ensure!(
                !is_busy,
                "{branch} is in the middle of a merge or a rebase in {place}; finish that, and merge again"
            );
            if is_on_it {
                let changes =
                    ask(path, &["status", "--porcelain", "--untracked-files=no", "--ignore-submodules"])?;
                let files = crate::git::merge::in_short(changes.lines().filter_map(|line| line.get(3..)));
                ensure!(
                    files.is_empty(),
                    "{branch} is checked out in {place}, with uncommitted changes to {files}; commit or stash them, and merge again"
                );
            }
        }
        Ok(())
    }

    /// How Git starts its other half here: with the owner's settings, which hold the filters of her working tree.
    /// If there is a working tree, no hook runs: one could be a file of that tree, or call one, which a bee has written.
    pub fn other_half(&self, program: &str) -> Result<String> {
        let mut words = vec!["env", "-u", "GIT_CONFIG_GLOBAL", "-u", "GIT_CONFIG_NOSYSTEM", "git"];
        let has_working_tree = !self.is_bare || self.git_folder.join("worktrees").exists();
        words.extend(["-c", "core.fsmonitor=false", "-c", "receive.denyCurrentBranch=updateInstead"]);
        // Her `git-lfs` would otherwise ask the server that a bee's `.lfsconfig` names, for any content that she lacks.
        let store = format!("lfs.url=file://{}", self.git_folder.display());
        words.extend(["-c", &store, "-c", "lfs.skipDownloadErrors=true", "-c", "submodule.recurse=false"]);
        words.extend(["-c", "core.hooksPath=/dev/null"].into_iter().filter(|_| has_working_tree));
        Ok(format!("--{program}={}", shlex::try_join(words.into_iter().chain([program]))?))
    }
}

fn ask(folder: &Path, args: &[&str]) -> Result<String> {
    let mut git = Command::new("git");
    git.env_clear().envs(
        ["PATH", "HOME", "XDG_CONFIG_HOME"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?))),
    );
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-C"])
        .arg(folder);
    let output = git.args(args).stdin(Stdio::null()).output().context(NO_GIT)?;
    ensure!(output.status.success(), "{}", complaint(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
