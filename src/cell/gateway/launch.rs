//! The command line and the environment of every OpenClaw process.
//! Nothing is inherited from the caller, and no secret is in either.

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use super::Gateway;
use crate::base::disk;

const SWITCHES: [(&str, &str); 9] = [
    ("OPENCLAW_SUPERVISOR_MODE", "external"),
    ("OPENCLAW_NO_RESPAWN", "1"),
    ("OPENCLAW_CONFIG_READONLY", "1"),
    ("OPENCLAW_NO_AUTO_UPDATE", "1"),
    ("OPENCLAW_DISABLE_BONJOUR", "1"),
    ("OPENCLAW_OFFLINE", "1"),
    ("OPENCLAW_SKIP_CHANNELS", "1"),
    ("OPENCLAW_EXEC_SHELL_SNAPSHOT", "0"),
    ("DO_NOT_TRACK", "1"),
];

impl Gateway {
    /// Makes the folders that `command` needs. Call it as the employee.
    pub fn prepare(&self) -> Result<()> {
        disk::private_folder(&self.private("tmp"))?;
        self.write_bees_skill()?;
        disk::private_folder(&self.workspace)
    }

    /// Waits until no other OpenClaw of this employee is starting, and keeps others waiting while the file is open.
    /// Two that start together both migrate the state, and one of them fails.
    pub async fn turn_to_start(&self) -> Result<File> {
        let path = self.private("start.lock");
        let lock = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        loop {
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(100)).await,
                outcome => return Ok(outcome.map(|()| lock)?),
            }
        }
    }

    /// `openclaw ARGUMENTS`; `["gateway", "run"]` is the Gateway itself.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.node);
        command.arg(&self.entry).args(arguments).current_dir(&self.home).stdin(Stdio::null());
        command.env_clear().envs(SWITCHES).envs([("USER", &self.user), ("LOGNAME", &self.user)]);
        command.env("HOME", &self.home).env("TMPDIR", self.private("tmp")).env("PATH", self.search_path());
        command.env("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" });
        command.env("OPENCLAW_CONFIG_PATH", &self.config_file);
        command
    }

    /// OpenClaw's helpers look for `node`. It comes last, so that the host's own wins in the AI's commands.
    fn search_path(&self) -> OsString {
        let mut path = OsString::from(&self.path);
        if let Some(folder) = self.node.parent() {
            path.extend([":".as_ref(), folder.as_os_str()]);
        }
        path
    }
}
