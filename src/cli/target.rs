//! Finds the ruche that a command is about, and its supervisor.

use std::fs;
use std::io;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::client::Client;
use crate::host::Host;
use crate::ruche::{Layout, Ruche};
use crate::supervisor::Supervisor;

#[derive(Clone)]
pub struct Target {
    pub ruche: PathBuf,
    /// Set when `ruche` is this host's shared one.
    pub host: Option<Host>,
    pub read_only: bool,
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
        Ok(Self { host: host.filter(same), ruche, read_only })
    }

    pub fn layout(&self) -> Result<Layout> {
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
        self.init()?;
        Supervisor::start(self.layout()?, self.host.as_ref().map(|host| host.run_dir.as_path()))
    }

    pub fn require_writable(&self) -> Result<()> {
        ensure!(!self.read_only, "--read-only starts and changes nothing; run this without it");
        Ok(())
    }

    pub fn connect(&self) -> Result<Client> {
        self.try_connect()?.with_context(|| match &self.host {
            Some(_) => "no supervisor answers; an operatrice can start its service with `sudo opencomb setup`".to_owned(),
            None => format!(
                "no supervisor answers for {}; open the console with `opencomb`, or run `opencomb serve --detach`",
                self.ruche.display()
            ),
        })
    }

    /// Nothing, if no supervisor listens.
    pub fn try_connect(&self) -> Result<Option<Client>> {
        let connected =
            self.address().and_then(|(socket, owner)| Client::connect(&socket, owner, self.read_only));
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
        Ok((
            socket.with_context(|| format!("cannot open the ruche {}", self.ruche.display()))?,
            layout.owner()?,
        ))
    }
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
