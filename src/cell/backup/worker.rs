//! Runs a program as the user whose files it reads or writes, with a pipe to root and a folder of its own.

use std::fs::{self, File, Permissions};
use std::io::{Read, Seek, Write};
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::turn;
use crate::base::text;
use crate::cell::system::{Cmd, Login};
use crate::host;

const LONGEST_REMARKS: u64 = 1 << 20;

/// On the disk of `/var`, since `/tmp` may be memory. Root may fill it before it calls `give`.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        host::public_folder(host::STATE.as_ref())?;
        let private = Permissions::from_mode(0o700);
        Ok(Self(tempfile::Builder::new().prefix(turn::SCRATCH).permissions(private).tempdir_in(host::STATE)?))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn give(self, login: &Login) -> Result<Self> {
        // The folder last: until then nobody else can put a link in it.
        let inside = fs::read_dir(self.path())?.map(|entry| entry.map(|entry| entry.path()));
        for path in inside.chain([Ok(self.path().to_owned())]) {
            chown(path?, Some(login.uid), Some(login.gid))?;
        }
        Ok(self)
    }
}

/// Gives its output to `take`, and returns the lines of its standard error.
pub fn read_from(command: Cmd, take: impl FnOnce(&mut dyn Read) -> Result<()>) -> Result<Vec<String>> {
    run(command, [Stdio::null(), Stdio::piped()], |child| {
        take(&mut child.stdout.take().context("it has no output")?)
    })
}

/// Has `give` write its input, and returns the lines of its standard error.
pub fn write_to(command: Cmd, give: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Vec<String>> {
    run(command, [Stdio::piped(), Stdio::null()], |child| {
        give(&mut child.stdin.take().context("it has no input")?)
    })
}

fn run(
    command: Cmd,
    [stdin, stdout]: [Stdio; 2],
    pump: impl FnOnce(&mut Child) -> Result<()>,
) -> Result<Vec<String>> {
    let mut errors: File = tempfile::tempfile()?;
    let mut child = command.detached()?.stdin(stdin).stdout(stdout).stderr(errors.try_clone()?).spawn()?;
    let (pumped, status, mut said) = (pump(&mut child), child.wait()?, Vec::new());
    errors.rewind()?;
    errors.take(LONGEST_REMARKS).read_to_end(&mut said)?;
    let said: Vec<_> = text::from_bytes(said).lines().map(text::one_line).collect();
    // When one end fails, the other only sees a broken pipe.
    let is_broken_pipe = |error: &anyhow::Error| {
        error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|cause| cause.kind() == std::io::ErrorKind::BrokenPipe)
    };
    if status.success() || !pumped.as_ref().is_err_and(is_broken_pipe) {
        pumped?;
    }
    let last = said.last().map_or(status.to_string(), |line| line.trim_start_matches("error: ").to_owned());
    ensure!(status.success(), "{last}");
    Ok(said)
}
