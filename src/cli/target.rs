//! Finds the ruche that a command is about, and its supervisor.

use std::os::unix::net::UnixStream;
use std::path::{self, Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, process};

use anyhow::{Context, Result, bail, ensure};

use super::output::{advise, note, say};
use crate::base::ssh_host::SshHost;
use crate::client::{Client, Remote, connect_socket, owner_command};
use crate::host::{Host, ServiceManager};
use crate::propolis::enclos::lending;
use crate::protocol::{OwnerCommand, Ran};
use crate::ruche::{Layout, Ruche, SupervisorLock};
use crate::supervisor::Supervisor;

const MENDING: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Target {
    pub ruche: PathBuf,
    /// Set when `ruche` is this host's shared one.
    pub host: Option<Host>,
    pub read_only: bool,
    /// Set for `--host`. Nothing of this host's own is then looked at.
    pub remote: Option<Remote>,
}

impl Target {
    /// The ruche that was asked for, else the host's shared one, else the user's own.
    pub fn find(asked: Option<PathBuf>, read_only: bool) -> Result<Self> {
        let host = Host::load()?;
        let ruche = match (asked, &host) {
            (Some(asked), _) => path::absolute(asked)?,
            (None, Some(host)) => host.ruche.clone(),
            (None, None) => home()?.join(".local/share/opencomb"),
        };
        let same =
            |host: &Host| host.ruche == ruche || ruche.canonicalize().is_ok_and(|real| real == host.ruche);
        Ok(Self { host: host.filter(same), ruche, read_only, remote: None })
    }

    pub fn on(remote: Remote) -> Self {
        Self { ruche: PathBuf::new(), host: None, read_only: remote.read_only, remote: Some(remote) }
    }

    /// Runs it on the other host, if there is one, and exits as it did.
    pub fn forward(&self, command: impl FnOnce() -> OwnerCommand) -> Result<()> {
        let Some(remote) = &self.remote else { return Ok(()) };
        let command = command();
        let relative = match &command {
            OwnerCommand::SceauVerify { file } => file.as_deref(),
            OwnerCommand::ConfigSet { key, value } if key == "kubernetes.kubeconfig" => {
                Some(Path::new(value))
            }
            _ => None,
        };
        relative.into_iter().try_for_each(|path| remote.host.require_full(path))?;
        let Ran { code, stdout, stderr, .. } = owner_command::run(remote, &command)?;
        stdout.lines().try_for_each(if matches!(command, OwnerCommand::Restore { .. }) {
            advise
        } else {
            say
        })?;
        stderr.lines().for_each(note);
        process::exit(code)
    }

    pub fn require_here(&self) -> Result<()> {
        require_here(self.remote.as_ref().map(|remote| &remote.host))
    }

    pub fn layout(&self) -> Result<Layout> {
        ensure!(self.remote.is_none(), "the ruche is on another host");
        Layout::find(&self.ruche)
    }

    /// Makes the ruche unless it is there, and says whether it did.
    pub fn init(&self) -> Result<bool> {
        if self.layout().is_ok() {
            return Ok(false);
        }
        self.require_writable()?;
        Ruche::init(&self.ruche, &key_folder()?)
    }

    /// Nothing, if another supervisor holds the ruche.
    pub fn supervise(&self) -> Result<Option<Supervisor>> {
        self.require_writable()?;
        self.require_host_ruche()?;
        self.init()?;
        Supervisor::start(self.layout()?, self.host.as_ref().map(|host| host.run_dir.as_path()))
    }

    /// On a host with a service manager, a second supervisor would keep the service's own from starting.
    pub fn require_no_service(&self) -> Result<()> {
        let start = match self.host.as_ref().map(|host| host.services) {
            Some(ServiceManager::Systemd) => "sudo systemctl start opencomb",
            Some(ServiceManager::Launchd) => "sudo launchctl kickstart system/opencomb",
            Some(ServiceManager::None) | None => return Ok(()),
        };
        ensure!(
            self.try_connect()?.is_none(),
            "this host's service already runs the supervisor; `opencomb` attaches to it"
        );
        bail!("this host's supervisor is a service, which is stopped; start it with `{start}`")
    }

    /// An empty one in its place would hide that it has gone.
    fn require_host_ruche(&self) -> Result<()> {
        self.host.as_ref().map_or(Ok(()), Host::require_ruche)
    }

    pub fn require_writable(&self) -> Result<()> {
        ensure!(!self.read_only, "--read-only starts and changes nothing; run this without it");
        Ok(())
    }

    pub fn connect(&self) -> Result<Client> {
        self.try_connect()?.with_context(|| self.nobody_answers())
    }

    /// For `stdio`, which passes the client's own greeting on.
    pub fn socket(&self) -> Result<UnixStream> {
        self.reach(connect_socket)?.with_context(|| self.nobody_answers())
    }

    fn nobody_answers(&self) -> String {
        match &self.host {
            Some(_) => {
                "no supervisor answers; an operatrice can start its service with `sudo opencomb setup`"
                    .to_owned()
            }
            None => format!(
                "no supervisor answers for {}; open the console with `opencomb`, or run `opencomb serve --detach`",
                self.ruche.display()
            ),
        }
    }

    /// Nothing, if no supervisor listens.
    pub fn try_connect(&self) -> Result<Option<Client>> {
        match &self.remote {
            Some(remote) => Client::over_ssh(remote).map(Some),
            None => self.reach(|socket, owner| Client::connect(socket, owner, self.read_only)),
        }
    }

    fn reach<T>(&self, connect: impl FnOnce(&Path, u32) -> Result<T>) -> Result<Option<T>> {
        let began = Instant::now();
        while self.is_mending() && began.elapsed() < MENDING {
            std::thread::sleep(Duration::from_millis(50));
        }
        let connected = self.address().and_then(|(socket, owner)| connect(&socket, owner));
        let absent = |error: &io::Error| {
            matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused)
        };
        match connected {
            Err(error) if error.downcast_ref().is_some_and(absent) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    fn address(&self) -> Result<(PathBuf, u32)> {
        if let Some(host) = &self.host {
            return Ok((host.socket(), host.owner_uid));
        }
        let layout = Layout::at(&self.ruche)?;
        let socket = fs::read_link(layout.socket_link());
        let socket = socket.with_context(|| format!("cannot open the ruche {}", self.ruche.display()))?;
        // The link in a copy leads to the supervisor of the original. One of an earlier release has no link back.
        let is_ours = match fs::read_link(socket.with_file_name(Layout::LINK_BACK)) {
            Ok(served) => lending::holds(&served, &layout.root) && lending::holds(&layout.root, &served),
            Err(_) => true,
        };
        ensure!(is_ours, io::Error::from(io::ErrorKind::NotFound));
        Ok((socket, layout.owner()?))
    }

    /// Whether its supervisor lives, and its socket has been cleaned away. The supervisor makes it again within a second.
    fn is_mending(&self) -> bool {
        let layout = Layout { root: self.ruche.clone() };
        layout.socket_link().is_symlink()
            && !layout.socket_link().exists()
            && SupervisorLock::seems_held(&layout)
    }
}

/// For a command that needs root, which `--host` never has.
pub fn require_here(remote: Option<&SshHost>) -> Result<()> {
    remote.map_or(Ok(()), |host| {
        bail!("this needs root on {host}; log in with `ssh {host}`, and run it there with sudo")
    })
}

/// Where this user's Coffre keys go.
pub fn key_folder() -> Result<PathBuf> {
    Ok(home()?.join(".config/opencomb"))
}

fn home() -> Result<PathBuf> {
    std::env::home_dir()
        .filter(|home| home.is_absolute())
        .context("HOME is not set; set it to your home folder")
}
