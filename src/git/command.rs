//! Runs Git on a Git folder of our own, with settings of our own.
//! It never lets Git find a repository, a setting or a program by itself.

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
}

impl Git {
    pub fn on(git_folder: &Path) -> Self {
        Self { folder: "/".into(), variables: Vec::new() }.with("GIT_DIR", git_folder)
    }

    pub fn with(&self, variable: &'static str, value: impl AsRef<OsStr>) -> Self {
        let mut git = self.clone();
        git.variables.push((variable, value.as_ref().to_owned()));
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
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(args);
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

const NO_GIT: &str = "cannot run git; install it on the host, or in the bee's image";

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

/// Records for a `-z` input.
pub fn joined<T: AsRef<[u8]>>(records: impl IntoIterator<Item = T>) -> Vec<u8> {
    let mut input = Vec::new();
    for record in records {
        input.extend(record.as_ref());
        input.push(0);
    }
    input
}
