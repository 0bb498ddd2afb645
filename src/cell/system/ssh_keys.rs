//! The SSH public keys that may log in to each account, kept where only root can change them.
//! It never stores an option or a comment from the file that it was given.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{Cmd, put};
use crate::base::{disk, text};
use crate::host;

pub const FOLDER: &str = "ssh";

pub fn file(account: &str) -> PathBuf {
    host::path(FOLDER).join(account)
}

/// Each key of a `.pub` or `authorized_keys` file, as `TYPE BASE64`.
pub fn read(source: &Path) -> Result<Vec<String>> {
    let content = text::normalise(&disk::read_text(source, 1 << 16)?);
    parse(&content).with_context(|| format!("{} is not an SSH public key", source.display()))
}

pub fn installed(account: &str) -> Vec<String> {
    fs::read_to_string(file(account)).unwrap_or_default().lines().map(str::to_owned).collect()
}

pub fn install(account: &str, keys: &[String]) -> Result<()> {
    put(&file(account), &keys.iter().map(|key| format!("{key}\n")).collect::<String>()).map(drop)
}

/// Another of `accounts` that one of `keys` also opens.
pub fn shared_with<'a>(
    account: &str,
    keys: &[String],
    accounts: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    accounts
        .into_iter()
        .find(|other| *other != account && installed(other).iter().any(|key| keys.contains(key)))
}

fn parse(content: &str) -> Result<Vec<String>> {
    ensure!(
        !content.contains("PRIVATE KEY") && !content.starts_with("PuTTY-User-Key"),
        "it is a private key, which must stay with its owner; use the `.pub` file"
    );
    ensure!(
        !content.contains("BEGIN SSH2"),
        "it is in PuTTY's format; convert it with `ssh-keygen -i -f FILE`"
    );
    let mut keys = Vec::new();
    for (index, line) in content.lines().enumerate() {
        let key = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => continue,
            [first, ..] if first.starts_with('#') => continue,
            [kind, data, ..] if ["ssh-", "ecdsa-", "sk-"].iter().any(|start| kind.starts_with(start)) => {
                format!("{kind} {data}")
            }
            _ => bail!("line {} must start with a key type, such as `ssh-ed25519`", index + 1),
        };
        let understood = Cmd::new("ssh-keygen").args(["-l", "-f", "-"]).input(&key).attempt()?.succeeded;
        ensure!(understood, "the key on line {} is damaged or cut short; copy it again", index + 1);
        keys.push(key);
    }
    ensure!(!keys.is_empty(), "it is empty; `ssh-keygen -t ed25519` makes a key");
    Ok(keys)
}
