//! A process group that is killed whole unless its launch succeeds, even when the supervisor itself is killed.
//!
//! Bubblewrap forks a child that sleeps until its parent has set it up. If the parent dies first, the child sleeps
//! for ever, and as the first process of its namespace it heeds only a SIGKILL from outside.

use std::process::Stdio;

use anyhow::{Context, Result};
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, Command};

/// The input of a shell that leads the group, and kills it at the end of file.
pub(super) struct LaunchGroup(ChildStdin);

impl LaunchGroup {
    /// `command` will start in the group.
    pub fn around(command: &mut Command) -> Result<Self> {
        let mut leader = Command::new("/bin/sh");
        leader
            .args(["-c", "read -r launched || kill -s KILL 0"])
            .env_clear()
            .current_dir("/")
            .process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut leader = leader.spawn().context("cannot start /bin/sh, which watches over a launch")?;
        let (id, input) = leader.id().zip(leader.stdin.take()).context("the launch's watcher has no pipe")?;
        command.process_group(id.try_into()?);
        Ok(Self(input))
    }

    /// The walls stand, so the shell leaves and the rest of the group lives on.
    pub async fn release(mut self) -> Result<()> {
        self.0.write_all(b"\n").await.context("the launch's watcher is gone")
    }
}
