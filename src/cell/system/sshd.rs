//! The sshd drop-in that sends each of our accounts to its one program.
//! It never changes another account's login, and never leaves a file that sshd refuses.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use sysinfo::{ProcessesToUpdate, System};

use super::{Cmd, OS, Os, find, put, remove, ssh_keys};
use crate::host::{self, PROGRAM, SSHD_DROP_IN};

/// No account can have this name; asking sshd about it shows whether the drop-in is read at all.
const SENTINEL_ACCOUNT: &str = "0.opencomb";
/// Before OpenSSH 10, `DisableForwarding` misses the agent and X11.
const CONFINED: [(&str, &str); 7] = [
    ("AuthenticationMethods", "publickey"),
    ("DisableForwarding", "yes"),
    ("AllowAgentForwarding", "no"),
    ("X11Forwarding", "no"),
    ("PermitTunnel", "no"),
    ("PermitUserRC", "no"),
    ("PermitTTY", "yes"),
];

pub struct ConfinedAccount {
    pub name: String,
    pub admitted: bool,
}

pub fn program() -> Result<PathBuf> {
    find("sshd").context("sshd is not installed; install the package openssh-server")
}

/// A second file of keys, which exists only while `cell verify` logs in.
pub fn probe_key_file(account: &str) -> PathBuf {
    ssh_keys::file(&format!("{account}.probe"))
}

/// Rewrites the drop-in, and has a running sshd read it.
pub fn apply(accounts: &[ConfinedAccount]) -> Result<()> {
    let file = Path::new(SSHD_DROP_IN);
    let before = fs::read_to_string(file).ok();
    put(file, &drop_in(accounts))?;
    if let Err(error) = confirm(SENTINEL_ACCOUNT) {
        match before {
            Some(before) => put(file, &before).map(drop)?,
            None => remove(file)?,
        }
        return Err(error);
    }
    reload()
}

/// Fails if sshd cannot say what it would do.
pub fn readable() -> Result<()> {
    Effective::of(SENTINEL_ACCOUNT).map(drop)
}

/// Fails unless sshd's own reading of its files confines this account.
pub fn confirm(account: &str) -> Result<()> {
    let effective = Effective::of(account)?;
    for (key, value) in settings() {
        let found = effective.get(key).unwrap_or("nothing");
        ensure!(
            found == value,
            "sshd gives {account} `{key} {found}`, not `{value}`; put `Include /etc/ssh/sshd_config.d/*.conf` \
             first in /etc/ssh/sshd_config, and remove any earlier `Match` for this account"
        );
    }
    Ok(())
}

/// `ssh NAME@HOST`, with the port if it is not the usual one.
pub fn login_line(account: &str) -> Result<String> {
    let effective = Effective::of(account)?;
    let port = effective.get("Port").filter(|port| *port != "22").map(|port| format!("-p {port} "));
    Ok(format!("ssh {}{account}@{}", port.unwrap_or_default(), nix::unistd::gethostname()?.display()))
}

fn settings() -> Vec<(&'static str, String)> {
    let keys = format!("{} {}", ssh_keys::file("%u").display(), probe_key_file("%u").display());
    let ours = [("ForceCommand", format!("{PROGRAM} cell enter")), ("AuthorizedKeysFile", keys)];
    ours.into_iter().chain(CONFINED.map(|(key, value)| (key, value.to_owned()))).collect()
}

fn drop_in(accounts: &[ConfinedAccount]) -> String {
    let lines: String = settings().iter().map(|(key, value)| format!("    {key} {value}\n")).collect();
    let mut file =
        format!("# Written by OpenComb, which overwrites it.\nMatch User {SENTINEL_ACCOUNT}\n{lines}");
    for ConfinedAccount { name, admitted } in accounts {
        file += &format!("\nMatch User {name}\n{lines}");
        if !admitted {
            file += &format!("    DenyUsers {name}\n");
        }
    }
    file
}

/// The settings that sshd would use for one account.
struct Effective(String);

impl Effective {
    fn of(account: &str) -> Result<Self> {
        if OS == Os::Linux {
            // Debian's sshd wants this folder, which only its service makes.
            host::public_folder("/run/sshd".as_ref())?;
        }
        let connection = format!("user={account},host=localhost,addr=127.0.0.1");
        let ran = Cmd::new(program()?).args(["-T", "-C", &connection]).attempt()?;
        if ran.succeeded {
            return Ok(Self(ran.stdout));
        }
        if ran.stderr.contains("no hostkeys") {
            bail!("sshd has no host key; run `sudo ssh-keygen -A`, or on a Mac turn on Remote Login");
        }
        bail!("sshd refuses its configuration: {}", ran.summary())
    }

    fn get(&self, key: &str) -> Option<&str> {
        let mut pairs = self.0.lines().filter_map(|line| line.split_once(' '));
        pairs.find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }
}

/// A Mac, like any host with no listener running, starts sshd afresh for the next connection.
fn reload() -> Result<()> {
    let pid_file =
        Effective::of(SENTINEL_ACCOUNT)?.get("PidFile").and_then(|file| fs::read_to_string(file).ok());
    let Some(pid) = pid_file.and_then(|content| content.trim().parse().ok()) else { return Ok(()) };
    let (mut system, listed) = (System::new()?, sysinfo::Pid::from_u32(pid));
    system.refresh_processes(ProcessesToUpdate::Some(&[listed]), true);
    if system.process(listed).is_some_and(|process| process.name() == "sshd") {
        kill(Pid::from_raw(pid as i32), Signal::SIGHUP).context("cannot make sshd read its configuration")?;
    }
    Ok(())
}
