//! Runs the person's own Git on their own repository.
//! It never lets their environment point Git at another.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub fn git(repo: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(repo).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").stdin(Stdio::null());
    command
}

pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().context("cannot run git; install it")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8(output.stdout)?)
}
