//! The bac on Linux: a contract, as arguments for Bubblewrap.
//! Unless it is soft, its network leads nowhere but to the door.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{Seek, Write};
use std::net::SocketAddr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use super::claim::Claim;
use super::contrat::{ContratDeLancement, SYSTEM};
use super::enveloppe::{Enveloppe, Staged};
use super::inside::{self, Bind};
use super::lifeline::ProgramSpec;
use super::local::{self, LocalWall};
use super::process::WallCommand;
use super::{run_folders, seccomp};
use crate::propolis::door_access::DoorAccess;

const RESOLVER: &str = "/etc/resolv.conf";
const TINI: &str = "/opt/opencomb/tini";

#[derive(Clone, Debug)]
pub(super) struct Bubblewrap {
    /// It shares the host's network.
    pub soft: bool,
}

impl Enveloppe for Bubblewrap {
    fn name(&self) -> String {
        local::name_of_bac(self.soft)
    }

    fn require(&self) -> Result<PathBuf> {
        which::which("bwrap").ok().context(
            "Bubblewrap (bwrap) is not on the supervisor's PATH; install it: `sudo apt-get install bubblewrap`",
        )
    }

    fn declares(&self, claim: Claim) -> bool {
        // Linux lists each mount's source in /proc.
        claim != Claim::HostPaths && !(self.soft && claim.is_network())
    }

    fn door_address(&self, proxy: SocketAddr) -> SocketAddr {
        if self.soft { proxy } else { inside::RELAY }
    }

    fn stage<'a>(
        &'a self,
        contrat: &'a ContratDeLancement,
        cancel: &'a CancellationToken,
    ) -> BoxFuture<'a, Result<Box<dyn Staged>>> {
        local::stage(self, contrat, cancel)
    }
}

impl LocalWall for Bubblewrap {
    fn command(&self, contrat: &ContratDeLancement, door: Option<&DoorAccess>) -> Result<WallCommand> {
        let soft = self.soft && door.is_some();
        let closed = door.is_some() && !soft;
        let tini = which::which("tini").ok();
        let mut launch = WallCommand::new(
            &self.require()?,
            ProgramSpec { relay: closed, transparent: closed, ..inside::program_spec(contrat, door) },
            "allow unprivileged user namespaces: see `user.max_user_namespaces` and, on Ubuntu, \
         give bwrap an AppArmor profile with `userns,`",
        )?;
        // A soft wall has the host's name servers.
        let resolver = soft.then(|| inside::shown(&RESOLVER)).flatten();
        let also = Vec::from_iter(resolver.iter().map(|bind| bind.target.clone()));
        let (tree, mut system) = inside::host_system(contrat, &also)?;
        system.extend(resolver);
        launch.etc = Some(tree);
        launch.needs_launch_group = true;
        // The options name the host's folders, and without tini the command line shows inside.
        let options = options(contrat, soft, tini.as_deref(), system);
        let options = options.iter().flat_map(|word| [word.as_bytes(), b"\0"]).collect::<Vec<_>>().concat();
        for (option, content) in [("--args", options), ("--seccomp", seccomp::bytes()?)] {
            let mut file = tempfile::tempfile_in(&contrat.folder)?;
            file.write_all(&content)?;
            file.rewind()?;
            let number = launch.pass(file);
            launch.command.args([option, &number]);
        }
        launch.command.current_dir("/").arg("--");
        if tini.is_some() {
            launch.command.args([TINI, "--"]);
        }
        launch.enter(inside::OPENCOMB.as_ref());
        Ok(launch)
    }
}

fn options(
    contrat: &ContratDeLancement,
    soft: bool,
    tini: Option<&Path>,
    system: Vec<Bind>,
) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut add = |option: &str, values: &[&dyn AsRef<OsStr>]| {
        words.push(OsString::from(option));
        words.extend(values.iter().map(|value| value.as_ref().to_owned()));
    };
    // `--unshare-all` only tries for a user namespace. `--new-session` takes away any terminal.
    for flag in ["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"] {
        add(flag, &[]);
    }
    if soft {
        add("--share-net", &[]);
    }
    for (option, value) in [
        ("--uid", inside::USER),
        ("--gid", inside::USER),
        ("--cap-drop", "ALL"),
        ("--hostname", inside::HOSTNAME),
    ] {
        add(option, &[&value]);
    }
    for root in SYSTEM {
        match fs::read_link(root) {
            Ok(target) => add("--symlink", &[&target, &root]),
            Err(_) => add("--ro-bind-try", &[&root, &root]),
        }
    }
    for path in inside::masked(contrat) {
        if path.is_dir() {
            add("--tmpfs", &[path]);
        } else {
            add("--ro-bind", &[&"/dev/null", path]);
        }
    }
    add("--proc", &[&"/proc"]);
    add("--dev", &[&"/dev"]);
    add("--tmpfs", &[&"/tmp"]);
    add("--tmpfs", &[&run_folders::RUN]);
    add("--tmpfs", &[&run_folders::VAR]);
    run_folders::FOLDERS.iter().for_each(|folder| add("--dir", &[folder]));
    run_folders::LINKS.iter().for_each(|(link, target)| add("--symlink", &[target, link]));
    // These are most of a launch's time, since bwrap reads the whole table of mounts again for each.
    for Bind { source, target, writable } in system.into_iter().chain(inside::binds(contrat)) {
        add(if writable { "--bind" } else { "--ro-bind" }, &[&source, &target]);
    }
    // Nothing measures what is written there.
    for path in inside::masked(contrat).filter(|path| path.is_dir()) {
        add("--remount-ro", &[path]);
    }
    // Without this flag tini would be PID 2. Without tini, Bubblewrap's own init reaps.
    if let Some(tini) = tini {
        add("--ro-bind", &[&tini, &TINI]);
        add("--as-pid-1", &[]);
    }
    add("--remount-ro", &[&"/"]);
    add("--chdir", &[&inside::WORKSPACE]);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(tini: Option<&Path>) -> String {
        options(&ContratDeLancement::example(), false, tini, Vec::new())
            .join(OsStr::new(" "))
            .into_string()
            .unwrap()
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
