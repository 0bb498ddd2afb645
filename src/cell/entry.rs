//! Where an SSH login lands: the chat pane or the console, and sftp for a Cell that is allowed it.
//! It never gives the client's words to a shell.

use std::convert::Infallible;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use nix::unistd::geteuid;

use super::remote_commands;
use super::system::Login;
use crate::base::process::host_name;
use crate::host::{ConsoleAccount, PROGRAM, Record};

/// What `cell verify` asks over SSH. The answer is the uid that the login runs as.
pub const WHO_AM_I: &str = "opencomb-whoami";
const SFTP_SERVERS: [&str; 4] = [
    "/usr/lib/openssh/sftp-server",
    "/usr/libexec/sftp-server",
    "/usr/libexec/openssh/sftp-server",
    "/usr/lib/ssh/sftp-server",
];

/// Returns the answer to `WHO_AM_I`; for any other login it becomes the program, or fails.
pub fn enter() -> Result<u32> {
    let uid = geteuid().as_raw();
    let asked = std::env::var_os("SSH_ORIGINAL_COMMAND").map(|asked| asked.to_string_lossy().into_owned());
    let console = Login::of_uid(uid)?.name.parse().map(|name| ConsoleAccount::find(&name))??;
    if let Some(account) = console.filter(|account| account.uid == uid) {
        ensure!(account.enabled, "this account is closed");
        let arguments = asked.as_deref().map(remote_commands::arguments).transpose()?;
        match become_program(Command::new(PROGRAM).args(arguments.unwrap_or_default()))? {}
    }
    let record = Record::of_uid(uid)?;
    ensure!(record.enabled && record.complete, "this Cell is closed; ask the operatrice");
    match asked.as_deref() {
        None | Some("opencomb chat") => match become_program(Command::new(PROGRAM).arg("chat"))? {},
        Some(WHO_AM_I) => Ok(uid),
        Some(asked) if is_sftp(asked) => {
            ensure!(
                record.sftp,
                "sftp is off; the operatrice can run `sudo opencomb cell set {} --sftp true`",
                record.name
            );
            let server = SFTP_SERVERS.iter().find(|server| Path::new(server).exists());
            let mut server = Command::new(server.context("this host has no sftp-server")?);
            match become_program(server.args(["-u", "077", "-d"]).arg(&record.workspace))? {}
        }
        Some(_) => bail!("this account opens the chat and runs no command; connect without one"),
    }
}

/// How an employee's files can come and go.
#[derive(Clone, Debug, PartialEq)]
pub struct FileAccess {
    pub sftp: bool,
    /// As in their welcome note.
    pub host: String,
    /// Unless it is the usual one.
    pub port: Option<u16>,
}

impl FileAccess {
    /// For the employee of this login, as their record stands now.
    pub fn find() -> Result<Self> {
        let connection = std::env::var("SSH_CONNECTION").unwrap_or_default();
        let port = connection.split(' ').nth(3).and_then(|port| port.parse().ok());
        Ok(Self {
            sftp: Record::of_uid(geteuid().as_raw())?.sftp,
            host: host_name()?,
            port: port.filter(|port| *port != 22),
        })
    }
}

/// sshd passes on its own `Subsystem sftp` line when a client asks for sftp.
fn is_sftp(asked: &str) -> bool {
    let program = asked.split_whitespace().next().unwrap_or_default();
    program == "internal-sftp" || program.ends_with("/sftp-server")
}

fn become_program(command: &mut Command) -> Result<Infallible> {
    // The host's ruche is the only one that a login may be about.
    Err(command.env_remove("OPENCOMB_RUCHE").exec()).context("cannot start; tell the operatrice")
}
