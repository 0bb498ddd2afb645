//! Question 1: is the employee who connects the OS user who runs the process?
//! It never believes a name: it logs in through the real sshd, and asks the kernel for uids.

use std::fs;

use anyhow::Result;
use nix::unistd::User;

use super::answer::{Answer, failed, not_ready};
use super::prober::Prober;
use crate::cell::entry::WHO_AM_I;
use crate::cell::gateway::port;
use crate::cell::system::account::{Existing, SHELL};
use crate::cell::system::{self, Cmd, Ran, ssh_keys, sshd};
use crate::host;

pub fn check(prober: &mut Prober) -> Answer {
    let record = prober.record;
    let (name, uid, port) = (&record.name, record.uid, record.port);
    let repair = format!("run `sudo opencomb cell add {name}`, which makes its parts again");
    if let Err(error) = Existing::of(&record.into()) {
        return failed(error.to_string(), "give the account back its own uid and group");
    }
    let Some(user) = User::from_name(name).map_err(anyhow::Error::from)? else {
        return failed(format!("there is no account {name}"), repair);
    };
    if user.dir != record.home || user.shell.as_os_str() != SHELL {
        let found =
            format!("the account has the home {} and the shell {}", user.dir.display(), user.shell.display());
        return failed(found, format!("set them back to {} and {SHELL}", record.home.display()));
    }
    if let Some(holder) = port::listener(port).filter(|holder| *holder != uid) {
        return failed(format!("port {port} is held by uid {holder}, not by {name}"), "end that process");
    }

    let (keys, new_key) =
        (ssh_keys::installed(name), format!("run `sudo opencomb cell set {name} --ssh-key FILE`"));
    let open = prober.others.iter().filter(|other| other.enabled).map(|other| &*other.name);
    if let Some(other) = ssh_keys::shared_with(name, &keys, open) {
        return failed(format!("one SSH key opens both {name} and {other}"), new_key);
    }
    if let Err(error) = host::root_controls(&ssh_keys::file(name)) {
        return failed(error.to_string(), new_key);
    }
    sshd::readable()?;
    if let Err(error) = sshd::confirm(name) {
        return failed(error.to_string(), repair);
    }
    let login = log_in(prober)?;
    if !login.succeeded {
        let next_step = "read sshd's log; `AllowUsers` or `AllowGroups` may leave this account out";
        return not_ready(format!("a login through sshd did not get in: {}", login.summary()), next_step);
    }
    if login.stdout.trim() != uid.to_string() {
        return failed(format!("a login as {name} answered `{}`, not uid {uid}", login.summary()), repair);
    }
    if keys.is_empty() {
        return not_ready(format!("{name} has no SSH key"), new_key);
    }
    prober.require_gateway()?;
    Ok(format!(
        "a login through sshd ran as uid {uid}, confined to the chat; the kernel gives port {port} to uid {uid}"
    ))
}

/// One real login, with a key that is good for this moment only, and an sshd started for it.
fn log_in(prober: &mut Prober) -> Result<Ran> {
    let name = &prober.record.name;
    let (scratch, admitted) = (tempfile::tempdir()?, sshd::probe_key_file(name));
    let key = scratch.path().join("key");
    Cmd::new("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(&key).run()?;
    let public = fs::read_to_string(key.with_extension("pub"))?;
    system::put(&admitted, &format!("restrict,command=\"false\" {public}"))?;
    let proxy = format!("ProxyCommand={} -i", sshd::program()?.display());
    // The far end is our own child, so there is no host to recognise.
    let options = [
        &proxy,
        "BatchMode=yes",
        "IdentitiesOnly=yes",
        "StrictHostKeyChecking=no",
        "UserKnownHostsFile=/dev/null",
        "LogLevel=ERROR",
    ];
    let ssh = Cmd::new("ssh")
        .args(["-F", "/dev/null", "-T", "-i"])
        .arg(&key)
        .args(options.map(|option| format!("-o{option}")));
    let login =
        prober.observe("ssh-login", prober.record.uid, &ssh.args(["-l", name, "localhost", WHO_AM_I]));
    system::remove(&admitted).and(login)
}
