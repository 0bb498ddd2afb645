//! The conteneur: a contract, as arguments for Podman.
//! The warden runs Podman; this file only says how.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use futures_util::future::BoxFuture;
use nix::sys::resource::{Resource, getrlimit};
use nix::unistd::{getegid, geteuid};
use tokio::net::UnixListener;
use tokio_util::sync::CancellationToken;

use super::host::{ENTRY_SOCKET, HOST, find, helper, search_path};
use super::warden;
use crate::base::text;
use crate::propolis::door_access::DoorAccess;
use crate::propolis::enclos::claim::Claim;
use crate::propolis::enclos::contrat::{ContratDeLancement, SYSTEM};
use crate::propolis::enclos::enveloppe::{Enveloppe, Staged};
use crate::propolis::enclos::inside::{self, Bind, USER};
use crate::propolis::enclos::lifeline::ProgramSpec;
use crate::propolis::enclos::local::{self, LocalWall};
use crate::propolis::enclos::process::WallCommand;
use crate::propolis::enclos::run_folders;

/// What Podman needs to find this user's storage and settings. None of it goes inside.
const PODMAN_VARIABLES: [&str; 8] = [
    "HOME",
    "TMPDIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
    "CONTAINERS_CONF",
    "CONTAINERS_STORAGE_CONF",
];
/// Above the ids of accounts and of their subordinate ranges.
const UNUSED_IDS: u32 = 2_100_000_000;
#[derive(Clone, Debug)]
pub struct Podman {
    /// Without one, it shows the host's own programs.
    image: Option<String>,
    network: Network,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Network {
    /// slirp4netns, behind a packet filter that lets only the door through.
    Filtered,
    /// None, and the bac's relay.
    Relay,
}

/// A tag can come to mean another image, so only a digest will do.
pub fn check_image(image: &str) -> Result<()> {
    let pinned = image.rsplit_once("sha256:").is_some_and(|(name, digest)| {
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"./:_-".contains(&byte);
        let named = |name: &str| {
            name.starts_with(char::is_alphanumeric) && name.len() < 256 && name.bytes().all(plain)
        };
        (name.is_empty() || name.strip_suffix('@').is_some_and(named))
            && digest.len() == 64
            && digest.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    });
    ensure!(
        pinned,
        "`{}` is not pinned by digest; write NAME@sha256:DIGEST, or sha256:ID as `podman images --no-trunc` shows it",
        text::shorten(image, 120)
    );
    Ok(())
}

impl Podman {
    pub fn new(image: Option<String>) -> Self {
        Self { image, network: Network::Filtered }
    }
}

impl Enveloppe for Podman {
    fn name(&self) -> String {
        match self.image.as_ref().and_then(|image| image.rsplit(':').next()) {
            Some(digest) => format!("conteneur {digest:.12}"),
            None => "conteneur".to_owned(),
        }
    }

    fn require(&self) -> Result<PathBuf> {
        find()
    }

    fn declares(&self, claim: Claim) -> bool {
        // Linux lists each mount's source in /proc.
        claim != Claim::HostPaths
    }

    fn fallback(&self) -> Option<Arc<dyn Enveloppe>> {
        (self.network == Network::Filtered)
            .then(|| Arc::new(Self { network: Network::Relay, ..self.clone() }) as _)
    }

    fn network(&self) -> Option<&'static str> {
        Some(match self.network {
            Network::Filtered => "filtered slirp4netns",
            Network::Relay => "no network but the relay",
        })
    }

    fn door_address(&self, proxy: SocketAddr) -> SocketAddr {
        match self.network {
            Network::Filtered => self.host_address(proxy),
            Network::Relay => inside::RELAY,
        }
    }

    fn host_address(&self, address: SocketAddr) -> SocketAddr {
        match self.network {
            Network::Filtered => (HOST, address.port()).into(),
            Network::Relay => address,
        }
    }

    fn stage<'a>(
        &'a self,
        contrat: &'a ContratDeLancement,
        cancel: &'a CancellationToken,
    ) -> BoxFuture<'a, Result<Box<dyn Staged>>> {
        local::stage(self, contrat, cancel)
    }
}

impl LocalWall for Podman {
    fn command(&self, contrat: &ContratDeLancement, door: Option<&DoorAccess>) -> Result<WallCommand> {
        let image = self.image.as_deref();
        let network = if door.is_some() { self.network } else { Network::Relay };
        let fix = match image {
            None => {
                "it needs Podman 4.3 or later, catatonit, and a range for this user in /etc/subuid, or else `--enclos bac`"
            }
            Some(_) => "pull or build the image as the ruche's owner, on a glibc as recent as this host's",
        };
        let relay = door.is_some() && network == Network::Relay;
        let mut spec = ProgramSpec {
            relay,
            transparent: door.is_some(),
            filter: true,
            ..inside::program_spec(contrat, door)
        };
        let (tree, system) = match image {
            None => {
                let (tree, mut binds) = inside::host_system(contrat, &[])?;
                // Podman lays its own over these two, unless they are mounted by name.
                binds.extend(
                    ["passwd", "group"]
                        .map(|name| Bind {
                            source: tree.path().join(name),
                            target: Path::new("/etc").join(name),
                            writable: false,
                        })
                        .into_iter()
                        .filter(|bind| !contrat.shows(&bind.target)),
                );
                (Some(tree), binds)
            }
            Some(_) => (None, inside::fit_to_image(contrat, &mut spec)?),
        };
        let mut launch = WallCommand::new(&contrat.opencomb, spec, fix)?;
        launch.etc = tree;
        let line = launch.line();
        let command = &mut launch.command;
        command.args([warden::COMMAND, "--line", &line, "--folder"]).arg(&contrat.folder);
        command.args(image.map(|image| format!("--image={image}")));
        if let (Network::Filtered, Some(door)) = (network, door) {
            for (program, package) in
                [("slirp4netns", "slirp4netns"), ("nft", "nftables"), ("nsenter", "util-linux")]
            {
                helper(program, package)?;
            }
            let tun = fs::File::options().read(true).write(true).open("/dev/net/tun");
            tun.context("slirp4netns cannot open /dev/net/tun")?;
            command.arg(format!("--door={}", door.address.port()));
        }
        command
            .arg("--")
            .args(options(contrat, image.is_none(), network, system)?)
            .args(identity())
            .args(inherited_limits()?);
        command.envs(PODMAN_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?))));
        command.env("PATH", search_path()).current_dir("/");

        // An earlier launch from this folder leaves its own.
        let socket = contrat.folder.join(ENTRY_SOCKET);
        let _ = fs::remove_file(&socket);
        launch.entry_listener = Some(UnixListener::bind(socket)?);
        Ok(launch)
    }
}

fn options(
    contrat: &ContratDeLancement,
    host_programs: bool,
    network: Network,
    system: Vec<Bind>,
) -> Result<Vec<String>> {
    let fixed = [
        "--rm --interactive --init --pull=never --label=opencomb=enclos --log-driver=none --systemd=false",
        "--cap-drop=all --security-opt=no-new-privileges --read-only --read-only-tmpfs=false",
        "--pid=private --ipc=private --uts=private --tmpfs=/tmp:rw,exec,nosuid,nodev,notmpcopyup,mode=1777",
        // Podman would copy these from the host, or from the image.
        "--no-hosts --http-proxy=false --env-host=false --unsetenv-all --image-volume=ignore --no-healthcheck",
        // The gauge sets the limits, and SELinux would have the lent folders relabelled.
        "--pids-limit=-1 --security-opt=label=disable",
    ];
    let mut options: Vec<String> = fixed.iter().flat_map(|line| line.split(' ')).map(str::to_owned).collect();
    options.extend([
        format!("--user={USER}:{USER}"),
        format!("--hostname={}", inside::HOSTNAME),
        format!("--workdir={}", inside::WORKSPACE),
        format!("--entrypoint={}", inside::OPENCOMB),
        // Browsers and databases outgrow Podman's 64 MB. The gauge counts it.
        format!("--shm-size={}m", 2 * u64::from(contrat.limits.memory_mib)),
    ]);
    let var = if host_programs { run_folders::VAR } else { run_folders::IMAGE_VAR };
    for folder in [run_folders::RUN.into()].into_iter().chain(run_folders::in_memory(contrat, var)) {
        // Each starts with the folders that the image has there.
        options.push(format!("--tmpfs={}:rw,exec,nosuid,nodev,tmpcopyup,mode=1777", plain(&folder)?));
    }
    let network: &[&str] = match network {
        Network::Filtered => {
            &["--network=slirp4netns:allow_host_loopback=true,enable_ipv6=false", "--dns=none"]
        }
        Network::Relay => &["--network=none"],
    };
    options.extend(network.iter().map(|option| (*option).to_owned()));

    let mut binds = Vec::new();
    if host_programs {
        let folders = SYSTEM.iter().filter(|root| !Path::new(root).is_symlink());
        binds.extend(folders.filter_map(inside::shown));
        for path in inside::masked(contrat) {
            if path.is_dir() {
                options.push(format!("--tmpfs={}:ro,notmpcopyup", plain(path)?));
            } else {
                binds.push(Bind { source: "/dev/null".into(), target: path.clone(), writable: false });
            }
        }
    }
    for Bind { source, target, writable } in binds.into_iter().chain(system).chain(inside::binds(contrat)) {
        options.push(format!(
            "--volume={}:{}:{}",
            plain(&source)?,
            plain(&target)?,
            if writable { "rw" } else { "ro" }
        ));
    }
    Ok(options)
}

/// The program is the ruche's owner under another number, as in the bac, and the container's root is nobody.
fn identity() -> Vec<String> {
    if !geteuid().is_root() {
        return vec![format!("--userns=keep-id:uid={USER},gid={USER}")];
    }
    let maps = |option, own: u32| {
        [
            format!("{option}=0:{UNUSED_IDS}:{USER}"),
            format!("{option}={USER}:{own}:1"),
            format!("{option}=1001:{}:64535", UNUSED_IDS + 1001),
        ]
    };
    [maps("--uidmap", 0), maps("--gidmap", getegid().as_raw())].concat()
}

/// Podman's defaults can be over this host's hard limits.
fn inherited_limits() -> Result<Vec<String>> {
    let option = |(name, resource)| {
        let (soft, hard) = getrlimit(resource)?;
        Ok(format!("--ulimit={name}={}:{}", soft.min(1 << 20), hard.min(1 << 20)))
    };
    let resources = [
        ("nofile", Resource::RLIMIT_NOFILE),
        #[cfg(target_os = "linux")]
        ("nproc", Resource::RLIMIT_NPROC),
    ];
    resources.into_iter().map(option).collect()
}

fn plain(path: &Path) -> Result<&str> {
    path.to_str().filter(|text| !text.contains([':', ','])).with_context(|| {
        format!(
            "Podman cannot mount {}, whose name holds `:` or `,`; rename it, or use `--enclos bac`",
            path.display()
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_digest_names_an_image() {
        let digest = format!("sha256:{}", "0a".repeat(32));
        for good in [digest.clone(), format!("images.example:5000/team/base@{digest}")] {
            assert!(check_image(&good).is_ok(), "{good}");
        }
        let unpinned = ["debian:12".to_owned(), digest[..40].to_owned(), format!("debian:{digest}")];
        for bad in unpinned.into_iter().chain([format!("--rootfs@{digest}"), format!("a b@{digest}")]) {
            assert!(check_image(&bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn a_path_cannot_add_an_option() {
        let mut contrat = ContratDeLancement::example();
        assert!(options(&contrat, true, Network::Filtered, Vec::new()).is_ok());
        contrat.home = "/srv/a:/usr".into();
        assert!(options(&contrat, true, Network::Relay, Vec::new()).is_err());
    }
}
