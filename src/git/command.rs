//! Runs Git on a Git folder of our own, with settings of our own.
//! It never lets Git find a repository, a setting or a program by itself.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};
use std::thread;

use anyhow::{Context, Result, bail, ensure};
use nix::libc::SIGPIPE;

use crate::base::text;

/// `/usr/local/bin` is where Git is on a host that built its own.
const PATH: &str = "/usr/bin:/bin:/usr/local/bin";
const SETTINGS: [&str; 12] = [
    "core.attributesFile=/dev/null",
    "core.excludesFile=/dev/null",
    "core.hooksPath=/dev/null",
    // A bee's object folder could hold forged ones.
    "core.commitGraph=false",
    "core.multiPackIndex=false",
    "core.fsync=added,reference",
    "core.fsyncMethod=batch",
    "core.protectHFS=true",
    "core.quotePath=false",
    "core.safecrlf=false",
    "gc.auto=0",
    "pack.threads=2",
];

#[derive(Clone)]
pub struct Git {
    folder: PathBuf,
    variables: Vec<(&'static str, OsString)>,
    settings: Vec<String>,
}

impl Git {
    pub fn on(git_folder: &Path) -> Self {
        Self { folder: "/".into(), variables: Vec::new(), settings: Vec::new() }.with("GIT_DIR", git_folder)
    }

    pub fn with(&self, variable: &'static str, value: impl AsRef<OsStr>) -> Self {
        let mut git = self.clone();
        git.variables.push((variable, value.as_ref().to_owned()));
        git
    }

    /// `KEY=VALUE`, which shows in Git's command line.
    pub fn with_setting(&self, setting: impl Into<String>) -> Self {
        let mut git = self.clone();
        git.settings.push(setting.into());
        git
    }

    pub fn with_index(&self, index: &Path) -> Self {
        self.with("GIT_INDEX_FILE", index)
    }

    pub fn in_work_tree(&self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), ..self.with("GIT_WORK_TREE", folder) }
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.env_clear().env("PATH", search_path()).current_dir(&self.folder);
        command.envs(std::env::var_os("TMPDIR").map(|folder| ("TMPDIR", folder)));
        for switch in ["GIT_CONFIG_NOSYSTEM", "GIT_ATTR_NOSYSTEM", "GIT_NO_REPLACE_OBJECTS"] {
            command.env(switch, "1");
        }
        command.envs(self.variables.iter().cloned());
        let settings = SETTINGS.into_iter().chain(self.settings.iter().map(String::as_str));
        command.args(settings.flat_map(|setting| ["-c", setting])).args(args);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Its output, without the last line feed.
    pub fn text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.feed(args, b"")?).trim_end().to_owned())
    }

    pub fn feed(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let (yes, output) = self.ask(args, input)?;
        ensure!(yes, "`git {}` failed", args.join(" "));
        Ok(output)
    }

    /// For a command that says no by exiting 1 in silence.
    pub fn ask(&self, args: &[&str], input: &[u8]) -> Result<(bool, Vec<u8>)> {
        let mut child = self.command(args).stdin(Stdio::piped()).spawn().context(NO_GIT)?;
        let mut stdin = child.stdin.take().context("Git has no input")?;
        let output = thread::scope(|scope| {
            // If Git stops reading, its exit code says why.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output()
        })?;
        let no = output.status.code() == Some(1) && output.stderr.is_empty();
        ensure!(output.status.success() || no, "git {}: {}", args[0], complaint(&output.stderr));
        Ok((!no, output.stdout))
    }

    /// Those of `ids` that are here, of this kind, and of at most `largest` bytes, with their content.
    pub fn objects<'a>(
        &self,
        kind: &str,
        ids: impl IntoIterator<Item = &'a str>,
        largest: usize,
    ) -> Result<HashMap<String, Vec<u8>>> {
        let heading = |line: &[u8]| {
            let [id, found, size] = *str::from_utf8(line).ok()?.split(' ').collect::<Vec<_>>() else {
                return None;
            };
            Some((id.to_owned(), size.parse().ok().filter(|size| found == kind && *size <= largest)?))
        };
        let (mut objects, asked) = (HashMap::new(), lines(ids));
        if asked.is_empty() {
            return Ok(objects);
        }
        let sizes = self.feed(&["cat-file", "--buffer", "--batch-check"], &asked)?;
        let wanted: Vec<(String, usize)> = sizes.split(|byte| *byte == b'\n').filter_map(heading).collect();
        let contents =
            self.feed(&["cat-file", "--buffer", "--batch="], &lines(wanted.iter().map(|(id, _)| id)))?;
        let mut rest = &contents[..];
        for (id, size) in wanted {
            // Each stands between an empty heading's line feed and one of its own.
            let (object, after) = rest.split_at_checked(size + 2).context("Git's objects are cut short")?;
            objects.insert(id, object[1..=size].to_vec());
            rest = after;
        }
        Ok(objects)
    }

    /// Those of `ids` that are commits here.
    pub fn known<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Result<HashSet<String>> {
        let found = self.feed(&["cat-file", "--batch-check=%(objectname) %(objecttype)"], &lines(ids))?;
        let found = String::from_utf8(found)?;
        Ok(found.lines().filter_map(|line| line.strip_suffix(" commit")).map(str::to_owned).collect())
    }

    /// True of a commit and itself.
    pub fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(older == newer || self.ask(&["merge-base", "--is-ancestor", older, newer], b"")?.0)
    }

    /// Makes a Git folder with no hook, for objects whose ids are as long as `commit`.
    pub fn init(&self, commit: &str) -> Result<()> {
        let format = if commit.len() == 40 { "--object-format=sha1" } else { "--object-format=sha256" };
        self.text(&["init", "-q", "--bare", "--template=", format]).map(drop)
    }

    /// Commits from here on are made in that name.
    pub fn as_user(&self, name: &str, email: &str) -> Self {
        let git = self.with("GIT_AUTHOR_NAME", name).with("GIT_AUTHOR_EMAIL", email);
        git.with("GIT_COMMITTER_NAME", name).with("GIT_COMMITTER_EMAIL", email)
    }

    pub fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let mut args = vec!["commit-tree", "-m", message, tree];
        args.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        self.text(&args)
    }

    /// Gives its output to `reader` as it comes. If that stops reading before the end, so does Git.
    pub fn stream<T>(
        &self,
        args: &[&str],
        input: &[u8],
        reader: impl FnOnce(ChildStdout) -> Result<T>,
    ) -> Result<T> {
        let mut child = self.command(args).stdin(Stdio::piped()).spawn().context(NO_GIT)?;
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            bail!("Git has no pipes");
        };
        let mut errors = Vec::new();
        let read = thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            scope.spawn(|| stderr.read_to_end(&mut errors));
            reader(stdout)
        });
        let status = child.wait()?;
        let cut = status.signal() == Some(SIGPIPE) || status.code() == Some(128 + SIGPIPE);
        ensure!(status.success() || cut, "git {}: {}", args[0], complaint(&errors));
        read
    }
}

pub const NO_GIT: &str = "cannot run git; install it on the host, or in the bee's image";

/// The system's folders come first. The rest is what the supervisor lent: toolchains that no bee can write.
fn search_path() -> String {
    format!("{PATH}:{}", std::env::var("PATH").unwrap_or_else(|_| PATH.to_owned()))
}

/// Git says what stopped it last.
pub fn complaint(errors: &[u8]) -> String {
    let errors = String::from_utf8_lossy(errors);
    let mut last: Vec<_> = errors.lines().rev().take(3).collect();
    last.reverse();
    text::shorten(&text::one_line(&last.join("; ")), 600)
}

/// The records of a `-z` output.
pub fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

/// An input of one word a line.
pub fn lines<T: AsRef<str>>(words: impl IntoIterator<Item = T>) -> Vec<u8> {
    words.into_iter().flat_map(|word| [word.as_ref().as_bytes(), b"\n"].concat()).collect()
}

/// Records for a `-z` input.
pub fn joined<T: AsRef<[u8]>>(records: impl IntoIterator<Item = T>) -> Vec<u8> {
    let mut input = Vec::new();
    for record in records {
        input.extend(record.as_ref());
        input.push(0);
    }
    input
}
