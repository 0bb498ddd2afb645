//! The process that stays outside a container: it makes it, filters its network before it starts, and removes it.
//! Podman's containers outlive whoever started them; a warden's does not outlive the supervisor.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, Seek, Write};
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::sync::Once;
use std::thread;

use anyhow::{Context, Result, ensure};
use nix::unistd::geteuid;

use super::host::{self, HOST};
use crate::base::text;
use crate::model::sceau;
use crate::propolis::enclos::contrat::SYSTEM;
use crate::propolis::enclos::{entry, inside, run_folders};

pub const COMMAND: &str = "enclos-warden";

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_parser = clap::value_parser!(RawFd).range(3..))]
    line: RawFd,
    /// The launch's folder.
    #[arg(long)]
    folder: PathBuf,
    #[arg(long)]
    image: Option<String>,
    /// The one port of the host that the filter lets through.
    #[arg(long)]
    door: Option<u16>,
    /// For `podman create`.
    #[arg(last = true)]
    options: Vec<OsString>,
}

pub fn run(args: Args) -> Result<Infallible> {
    // SAFETY: the launcher left this descriptor open for us, and nothing else in this process uses it.
    let inherited = unsafe { UnixStream::from_raw_fd(args.line) };
    // A copy, which Podman will not inherit.
    let mut line = inherited.try_clone()?;
    drop(inherited);
    let image = args.image.map_or_else(|| host_image(&args.folder), Ok)?;
    let mut container = Container { id: None, mounted: None };
    let id = container.create(&args.options, image).inspect_err(|_| container.remove())?;

    let to_remove = container.clone();
    thread::spawn(move || {
        let _ = io::copy(&mut line, &mut io::sink());
        to_remove.remove();
        process::exit(137);
    });
    let code = args.door.map_or(Ok(()), |port| filter(&id, port)).and_then(|()| {
        let attach = ["start", "--attach", "--interactive", "--sig-proxy=false", "--detach-keys=", &id];
        Ok(podman()?.args(attach).stdin(Stdio::inherit()).status()?.code().unwrap_or(137))
    });
    container.remove();
    process::exit(code?)
}

/// What has been made so far, and must be undone.
#[derive(Clone)]
struct Container {
    id: Option<String>,
    mounted: Option<String>,
}

impl Container {
    fn create(&mut self, options: &[OsString], image: String) -> Result<String> {
        let mut create = podman()?;
        create.arg("create").args(options);
        if geteuid().is_root() {
            // Podman 4.3 cannot mount an image under an id map of several ranges, but can overlay a folder.
            let folder = output(podman()?.args(["image", "mount", &image]))?;
            self.mounted = Some(image);
            create.args(["--rootfs", &format!("{folder}:O")]);
        } else {
            create.arg(image);
        }
        create.args([entry::COMMAND, "--socket"]).arg(Path::new(inside::FOLDER).join(host::ENTRY_SOCKET));
        Ok(self.id.insert(output(&mut create)?).clone())
    }

    /// Once only: Podman counts an image's mounts, and a second caller waits for the first.
    fn remove(&self) {
        static REMOVED: Once = Once::new();
        let run = |words: &[&str]| drop(podman().and_then(|mut podman| output(podman.args(words))));
        REMOVED.call_once(|| {
            self.id.iter().for_each(|id| run(&["rm", "--force", "--ignore", "--time=0", id]));
            self.mounted.iter().for_each(|image| run(&["image", "unmount", image]));
        });
    }
}

/// slirp4netns by itself routes every address, so the rules go in while the container is made but not yet running.
fn filter(id: &str, port: u16) -> Result<()> {
    output(podman()?.args(["init", id]))?;
    let pid: u32 = output(podman()?.args(["inspect", "--format={{.State.Pid}}", id]))?.parse()?;
    ensure!(pid > 1, "the container has no process");
    let mut rules = tempfile::tempfile()?;
    write!(
        rules,
        "table inet opencomb {{
            chain output {{
                type filter hook output priority 0; policy drop;
                oif lo accept
                ip daddr {HOST} tcp dport {port} accept
                meta l4proto tcp reject with tcp reset
                reject
            }}
        }}\n"
    )?;
    rules.rewind()?;
    let nsenter = host::helper("nsenter", "util-linux")?;
    let mut command = if geteuid().is_root() { Command::new(&nsenter) } else { podman()? };
    if !geteuid().is_root() {
        command.arg("unshare").arg(&nsenter);
    }
    command.args(["--net", "--target", &pid.to_string()]).arg(host::helper("nft", "nftables")?);
    output(command.args(["-f", "-"]).stdin(rules)).map(drop)
}

/// An image of nothing but this host's links into `/usr` and the empty run folders, built once and with no registry.
fn host_image(folder: &Path) -> Result<String> {
    let mut links: Vec<_> =
        SYSTEM.iter().filter_map(|root| Some((&root[1..], fs::read_link(root).ok()?))).collect();
    links.extend(run_folders::LINKS.map(|(link, target)| (&link[1..], target.into())));
    let folders = [&[run_folders::RUN, run_folders::VAR], &run_folders::FOLDERS[..]].concat();
    // A runtime keeps their owner when it copies them to memory, but not their mode. Root's own id is the program's.
    let owner = if geteuid().is_root() { "0" } else { inside::USER };
    let name =
        format!("localhost/opencomb-enclos:{}", &sceau::sha256(format!("{links:?}{folders:?}{owner}"))[..12]);
    let exists = || output(podman()?.args(["image", "exists", &name]));
    // Launches that start together take turns, which Podman's own first run needs too.
    let turn = File::open(folder.join(".."))?;
    turn.lock()?;
    if exists().is_err() {
        let scratch = tempfile::tempdir_in(folder)?;
        let tree = scratch.path().join("tree");
        let archive = scratch.path().join("tree.tar");
        for (folder, mode) in [("/", 0o755)].into_iter().chain(folders.iter().map(|folder| (*folder, 0o1777)))
        {
            let path = tree.join(&folder[1..]);
            fs::create_dir(&path)?;
            fs::set_permissions(path, Permissions::from_mode(mode))?;
        }
        links.iter().try_for_each(|(link, target)| symlink(target, tree.join(link)))?;
        let mut tar = Command::new(host::helper("tar", "tar")?);
        output(
            tar.args(["--owner", owner, "--group", owner, "-cf"]).arg(&archive).arg("-C").arg(&tree).arg("."),
        )?;
        output(podman()?.args(["import", "--quiet"]).arg(&archive).arg(&name))?;
    }
    Ok(name)
}

fn podman() -> Result<Command> {
    let mut command = Command::new(host::find()?);
    command.arg("--log-level=error").stdin(Stdio::null());
    // crun refuses a host that has both versions of cgroups.
    if Path::new("/sys/fs/cgroup/unified").exists() {
        command.arg("--runtime").arg(host::helper("runc", "runc")?);
    }
    Ok(command)
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let message = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program}: {}", text::shorten(message.trim(), 600));
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
