//! Accounts whose SSH login lands in the console and nowhere else.
//! It never touches an account that it did not make.

use std::path::Path;

use anyhow::{Context, Result, bail};
use nix::unistd::User;

use super::change::shut_out;
use super::steps::{apply_access, reserved_ids, run_all};
use crate::base::name::Name;
use crate::cell::system::account::{self, Existing};
use crate::cell::system::{self, Login, OS, Os, ssh_keys, sshd};
use crate::host::{ConsoleAccount, Host, Record};

/// Makes the account, or opens it again with these keys. Gives its `ssh` line.
pub fn add_console_account(user: &str, ssh_key_file: &Path) -> Result<String> {
    let name: Name = user.parse()?;
    Host::require()?;
    let _lock = system::lock_host(&format!("role grant {name} ROLE --ssh-key FILE"))?;
    make_console_account(&name, None, &ssh_keys::read(ssh_key_file)?)?;
    sshd::login_line(&name)
}

/// The caller holds the host's lock.
pub fn make_console_account(name: &Name, wished_uid: Option<u32>, keys: &[String]) -> Result<()> {
    let login = match ConsoleAccount::find(name)? {
        Some(account) => login_of(&account),
        None if User::from_name(name)?.is_some() || Record::find(name)?.is_some() => {
            bail!("the account {name} exists; grant the role without --ssh-key, or choose another name")
        }
        None => account::plan_new(name, wished_uid, &reserved_ids(None)?)?,
    };
    let existing = Existing::of(&login)?;
    // sshd confines the name before the account exists, so it never has a shell.
    ConsoleAccount { name: name.clone(), uid: login.uid, home: login.home.clone(), enabled: true }.save()?;
    apply_access()?;
    sshd::confirm(name)?;
    run_all(account::create(OS, &login, "OpenComb console", true, existing))?;
    account::make_home(&login)?;
    if OS == Os::MacOs {
        run_all(account::mac_password(&login, &system::random_secret()?, false))?;
    }
    account::set_locked(OS, name, false).run()?;
    ssh_keys::install(name, keys)
}

/// Whether `user` is an open account that `add_console_account` made.
pub fn has_console_account(user: &str) -> Result<bool> {
    let found = user.parse().map_or(Ok(None), |name| ConsoleAccount::find(&name))?;
    Ok(found.is_some_and(|account| account.enabled))
}

pub fn close_console_account(user: &str) -> Result<()> {
    let _lock = system::lock_host(&format!("role revoke {user}"))?;
    let account = ConsoleAccount::find(&user.parse()?)?.context("it is not a console account")?;
    system::remove(&ssh_keys::file(user))?;
    shut_out(&login_of(&account))?;
    ConsoleAccount { enabled: false, ..account }.save()?;
    apply_access()
}

fn login_of(account: &ConsoleAccount) -> Login {
    Login { name: account.name.to_string(), uid: account.uid, gid: account.uid, home: account.home.clone() }
}
