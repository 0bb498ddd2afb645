//! Question 2: are the Gateway, the login, the workspace and the Git author all this user's?
//! It never follows a link, and never accepts a path under another spelling than the one on disk.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::answer::{Answer, failed, not_ready};
use super::probe::{Greeting, Probe};
use super::prober::Prober;
use crate::cell::gateway::{Gateway, plugin};
use crate::cell::provision::{config_text, git};
use crate::host::{self, OpenClaw, PROGRAM, Record};

/// Where OpenClaw and its Codex runtime keep credentials, under the home.
const LOGIN_STORES: [&str; 3] = [
    ".openclaw/state/openclaw.sqlite",
    ".openclaw/agents/main/agent/openclaw-agent.sqlite",
    ".openclaw/agents/main/agent/codex-home/auth.json",
];

pub fn check(prober: &mut Prober) -> Answer {
    let record = prober.record;
    let Record { name, full_name, email, workspace, .. } = record;
    let repair = format!("run `sudo opencomb cell add {name}`, which makes its parts again");
    let stores = LOGIN_STORES.map(|store| record.home.join(store));
    if let Err(error) = stores.iter().chain([workspace]).try_for_each(|path| require_own(record, path)) {
        return failed(
            format!("{error:#}"),
            format!("put there a real file or folder that belongs to {name}"),
        );
    }
    let OpenClaw { node, entry } = OpenClaw::load()?;
    let files = [record.config_file(), record.token_file(), PROGRAM.into(), node, entry, host::rules::file()];
    for file in files.iter().chain(&plugin::files().map(|(file, _)| file)).filter(|file| file.exists()) {
        if let Err(error) = host::root_controls(file) {
            return failed(error.to_string(), "mend that, and verify again");
        }
    }
    let token = Gateway::of(record)?.token;
    if let Some(other) =
        prober.others.iter().find(|other| Gateway::of(other).is_ok_and(|theirs| theirs.token == token))
    {
        let next_step = format!("delete {}, then {repair}", record.token_file().display());
        return failed(format!("its Gateway's token is also that of {}", other.name), next_step);
    }
    if !workspace.is_dir() {
        return not_ready(format!("{} is missing", workspace.display()), repair);
    }

    let author = prober.observe(
        "git-author",
        record.uid,
        &git(record).arg("-C").arg(workspace).args(["var", "GIT_AUTHOR_IDENT"]),
    )?;
    let reset = format!(
        "run `sudo opencomb cell set {name} --email {email}`, and remove any other user.name or user.email"
    );
    let Some((found_name, found_email)) =
        author.stdout.split_once('>').and_then(|(ident, _)| ident.split_once('<'))
    else {
        return not_ready(format!("Git names no author: {}", author.summary()), reset);
    };
    if (as_git_keeps(found_name), as_git_keeps(found_email)) != (as_git_keeps(full_name), as_git_keeps(email))
    {
        return failed(format!("Git's author in the workspace is {found_name}<{found_email}>"), reset);
    }

    prober.require_gateway()?;
    let restart = format!("run `sudo opencomb cell restart {name}`");
    let (version, needs_login) = match prober.ask(record.into(), &Probe::Greet)? {
        Greeting::Accepted { version, needs_login } => (version, needs_login),
        Greeting::Refused(reason) if reason.contains("token") => {
            return failed(format!("the Gateway on its port refuses its token: {reason}"), restart);
        }
        Greeting::Refused(reason) => return not_ready(format!("its Gateway says: {reason}"), restart),
    };
    if fs::read_to_string(record.config_file()).ok() != Some(config_text(record)?) {
        let edited = format!("{} is not what OpenComb writes", record.config_file().display());
        return not_ready(edited, "run `sudo opencomb setup`, which writes it again");
    }
    if needs_login || !stores.iter().any(|store| store.exists()) {
        return not_ready(
            "needs login",
            format!("{name} signs in from the chat, or run `sudo opencomb cell login {name}`"),
        );
    }
    if let Some(other) = prober.credentials.shared_with(name)? {
        return not_ready(
            format!("{name} and {other} hold the same credential, so they share its quota and its bill"),
            format!("give each their own, with `sudo opencomb cell login {name}`"),
        );
    }
    Ok(format!(
        "OpenClaw {version} accepted its own token and holds a login; that login's store and {} belong to uid {}; \
         Git's author there is {full_name} <{email}>",
        workspace.display(),
        record.uid
    ))
}

/// Git drops some punctuation from both ends.
fn as_git_keeps(text: &str) -> &str {
    text.trim_matches(|edge| " .,:;\"'\\".contains(edge))
}

/// Each step from the home down to `path`, as far as it exists, is the user's own and leads nowhere else.
fn require_own(record: &Record, path: &Path) -> Result<()> {
    let steps: Vec<_> = path.ancestors().take_while(|step| step.starts_with(&record.home)).collect();
    for step in steps.into_iter().rev() {
        let Ok(found) = fs::symlink_metadata(step) else { break };
        let shown = step.display();
        ensure!(!found.is_symlink(), "{shown} is a symbolic link");
        ensure!(found.uid() == record.uid, "{shown} belongs to uid {}", found.uid());
        ensure!(found.is_dir() || found.nlink() == 1, "{shown} is a hard link");
        let (folder, name) =
            step.parent().zip(step.file_name()).with_context(|| format!("{shown} is not a plain path"))?;
        // A file system that ignores case or normalisation finds a name that it does not list.
        ensure!(
            fs::read_dir(folder)?.flatten().any(|entry| entry.file_name() == name),
            "{shown} is spelled otherwise on disk"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_link_a_stranger_or_a_detour_is_never_the_users_own() {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().to_owned();
        let record = Record {
            home: home.clone(),
            ..Record::example("support", nix::unistd::geteuid().as_raw(), 20_000)
        };
        fs::create_dir(home.join("real")).unwrap();
        fs::write(home.join("real/store"), "").unwrap();
        symlink(home.join("real"), home.join("link")).unwrap();
        let error = |record: &Record, path| require_own(record, &home.join(path)).unwrap_err().to_string();

        require_own(&record, &home.join("real/store")).unwrap();
        assert!(error(&record, "link/store").contains("symbolic link"));
        assert!(error(&record, "real/../real").contains("not a plain path"));
        assert!(error(&Record { uid: record.uid + 1, ..record.clone() }, "real").contains("belongs to uid"));
        fs::hard_link(home.join("real/store"), home.join("copy")).unwrap();
        assert!(error(&record, "copy").contains("hard link"));
    }
}
