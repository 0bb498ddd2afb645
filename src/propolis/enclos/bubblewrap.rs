//! The bac on Linux: a contract, as arguments for Bubblewrap.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::contrat::{ContratDeLancement, DOOR_SOCKET, Program, SYSTEM, is_system_path};
use super::entry;
use super::process::Launch;

pub(super) const FOLDER: &str = "/run/opencomb";
const HOME: &str = "/home/bee";
const WORKSPACE: &str = "/workspace";
const OPENCOMB: &str = "/opt/opencomb/opencomb";
const TINI: &str = "/opt/opencomb/tini";

/// What programs need of `/etc`. None of it names a person.
const SHARED_ETC: [&str; 12] = [
    "alternatives",
    "ca-certificates",
    "crypto-policies",
    "ld.so.cache",
    "localtime",
    "os-release",
    "pki/ca-trust",
    "pki/tls/certs",
    "protocols",
    "services",
    "ssl/certs",
    "ssl/openssl.cnf",
];
const OWN_ETC: [(&str, &str); 3] = [
    ("passwd", "bee:x:1000:1000:bee:/home/bee:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n"),
    ("group", "bee:x:1000:\nnogroup:x:65534:\n"),
    ("hosts", "127.0.0.1 localhost enclos\n::1 localhost\n"),
];

pub(super) fn find() -> Result<PathBuf> {
    which::which("bwrap").ok().context(
        "Bubblewrap (bwrap) is not on the supervisor's PATH; install it: `sudo apt-get install bubblewrap`",
    )
}

pub(super) fn prepare(contrat: &ContratDeLancement) -> Result<Launch> {
    let tini = which::which("tini").ok();
    for (name, content) in OWN_ETC {
        fs::write(contrat.folder.join(name), content)?;
    }
    // The options hold the token, so they go through a descriptor and not the process list.
    let mut options_file = tempfile::tempfile_in(&contrat.folder)?;
    let options = options(contrat, tini.as_deref());
    options_file
        .write_all(&options.iter().flat_map(|word| [word.as_bytes(), b"\0"]).collect::<Vec<_>>().concat())?;
    options_file.rewind()?;

    let mut launch = Launch::new(
        &find()?,
        "allow unprivileged user namespaces: see `user.max_user_namespaces` and, on Ubuntu, \
         give bwrap an AppArmor profile with `userns,`",
    )?;
    launch.command.args(["--args", &options_file.as_raw_fd().to_string(), "--"]);
    if tini.is_some() {
        launch.command.args([TINI, "--"]);
    }
    let door = Path::new(FOLDER).join(DOOR_SOCKET);
    let entry = entry::arguments(launch.lifeline(), Some(&door), &program_inside(&contrat.program));
    launch.command.arg(OPENCOMB).args(entry).args(&contrat.args).current_dir("/");
    launch.inherited.push(options_file.into());
    Ok(launch)
}

fn program_inside(program: &Program) -> PathBuf {
    match program {
        Program::Inside(path) => path.clone(),
        Program::Lent(path) => Path::new("/opt/brain").join(path.file_name().unwrap_or_default()),
    }
}

fn options(contrat: &ContratDeLancement, tini: Option<&Path>) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut add = |option: &str, values: &[&dyn AsRef<OsStr>]| {
        words.push(OsString::from(option));
        words.extend(values.iter().map(|value| value.as_ref().to_owned()));
    };
    // `--unshare-all` only tries for a user namespace. `--new-session` takes away any terminal.
    for flag in ["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"] {
        add(flag, &[]);
    }
    // Never uid 0 inside, even for a supervisor that is root: Claude Code refuses it.
    for (option, value) in
        [("--uid", "1000"), ("--gid", "1000"), ("--cap-drop", "ALL"), ("--hostname", "enclos")]
    {
        add(option, &[&value]);
    }
    for root in SYSTEM {
        match fs::read_link(root) {
            Ok(target) => add("--symlink", &[&target, &root]),
            Err(_) => add("--ro-bind-try", &[&root, &root]),
        }
    }
    for path in contrat.hidden.iter().filter(|path| is_system_path(path) && path.components().count() > 2) {
        if path.is_dir() {
            add("--tmpfs", &[path]);
        } else if path.exists() {
            add("--ro-bind", &[&"/dev/null", path]);
        }
    }
    for path in SHARED_ETC.map(|name| Path::new("/etc").join(name)) {
        add("--ro-bind-try", &[&path, &path]);
    }
    for (name, _) in OWN_ETC {
        add("--ro-bind", &[&contrat.folder.join(name), &Path::new("/etc").join(name)]);
    }
    add("--proc", &[&"/proc"]);
    add("--dev", &[&"/dev"]);
    add("--tmpfs", &[&"/tmp"]);
    add("--bind", &[&contrat.home, &HOME]);
    add("--bind", &[&contrat.workspace, &WORKSPACE]);
    add("--ro-bind", &[&contrat.folder, &FOLDER]);
    add("--ro-bind", &[&contrat.opencomb, &OPENCOMB]);
    if let Program::Lent(path) = &contrat.program {
        add("--ro-bind", &[path, &program_inside(&contrat.program)]);
    }
    // Without this flag tini would be PID 2. Without tini, Bubblewrap's own init reaps.
    if let Some(tini) = tini {
        add("--ro-bind", &[&tini, &TINI]);
        add("--as-pid-1", &[]);
    }
    add("--remount-ro", &[&"/"]);
    add("--chdir", &[&WORKSPACE]);
    for (name, value) in contrat.environment(Path::new(HOME)) {
        add("--setenv", &[&name, &value]);
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(tini: Option<&Path>) -> String {
        options(&ContratDeLancement::example(), tini).join(OsStr::new(" ")).into_string().unwrap()
    }

    #[test]
    fn tini_is_pid_1_only_when_it_is_installed() {
        assert!(line(Some(Path::new("/usr/bin/tini"))).contains("--as-pid-1"));
        assert!(!line(None).contains("--as-pid-1"));
    }

    #[test]
    fn a_hidden_folder_is_masked_only_where_it_would_show() {
        assert!(line(None).contains("--tmpfs /usr/share "));
        assert!(!line(None).contains("--tmpfs /srv/ruche"));
    }
}
