//! One lasting connection to the supervisor, which any number of threads can use at once.

use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use super::channel::Channel;
use super::multiplexer::Multiplexer;
use super::ssh::{Remote, Ssh};
use super::transport::{self, Socket, Transport};
use crate::base::ssh_host::SshHost;
use crate::protocol::{Call, Hello, Request, VERSION, Welcome};

const GREETING_PATIENCE: Duration = Duration::from_secs(10);

/// The connection closes when its last clone and its last channel are dropped.
#[derive(Clone)]
pub struct Client {
    pub welcome: Welcome,
    link: Arc<Link>,
    ssh: Option<Arc<Ssh>>,
}

enum Link {
    Multiplexed(Arc<Multiplexer>),
    /// A supervisor from before channels is still running, so each channel is a connection of its own.
    Plain {
        address: Address,
        unused: Mutex<Option<Socket>>,
    },
}

struct Address {
    socket: PathBuf,
    owner: u32,
    read_only: bool,
}

impl Client {
    pub fn connect(socket: &Path, owner: u32, read_only: bool) -> Result<Self> {
        let address = Address { socket: socket.to_owned(), owner, read_only };
        let (stream, welcome) = address.greet(true)?;
        let link = match welcome.multiplex {
            true => Link::Multiplexed(Multiplexer::over(stream)?),
            false => Link::Plain { address, unused: Mutex::new(Some(Socket::new(stream)?)) },
        };
        Ok(Self { welcome, link: Arc::new(link), ssh: None })
    }

    pub fn over_ssh(remote: &Remote) -> Result<Self> {
        let hello = Hello { protocol: VERSION, read_only: remote.read_only, multiplex: true };
        let (ssh, stream, welcome) = remote.open::<Welcome>(&hello)?;
        ensure!(welcome.multiplex, "the supervisor on {} is of an earlier version; restart it", remote.host);
        Ok(Self {
            welcome,
            link: Link::Multiplexed(Multiplexer::over(stream)?).into(),
            ssh: Some(ssh.into()),
        })
    }

    /// Nothing, if the supervisor is on this host. A path in a reply from another means nothing here.
    pub fn remote(&self) -> Option<&SshHost> {
        self.ssh.as_ref().map(|ssh| &ssh.host)
    }

    /// Gives up on another host that no longer answers.
    pub fn hang_up(&self) {
        self.ssh.iter().for_each(|ssh| ssh.hang_up());
    }

    /// A path that the supervisor is to open. It has another working folder, and may be on another host.
    pub fn host_path(&self, path: &Path) -> Result<PathBuf> {
        self.remote().into_iter().try_for_each(|host| host.require_full(path))?;
        Ok(std::path::absolute(path)?)
    }

    /// A refusal comes back as an error that holds a `Refusal`; any other error means the connection is lost.
    pub fn call<C: Call + Into<Request>>(&self, request: C) -> Result<C::Reply> {
        self.channel()?.call(request)
    }

    /// False once the connection is known to be lost. Connect again then.
    pub fn is_open(&self) -> bool {
        match &*self.link {
            Link::Multiplexed(multiplexer) => multiplexer.is_open(),
            // The next supervisor may well have channels.
            Link::Plain { unused, .. } => unused.lock().is_some(),
        }
    }

    /// For a request that streams or may be cancelled, and for requests that belong together, such as an upload.
    pub fn channel(&self) -> Result<Channel> {
        let transport: Box<dyn Transport> = match &*self.link {
            Link::Multiplexed(multiplexer) => Box::new(multiplexer.open()),
            Link::Plain { address, unused } => Box::new(match unused.lock().take() {
                Some(socket) => socket,
                None => Socket::new(address.greet(false)?.0)?,
            }),
        };
        Ok(Channel::over(transport, self.ssh.clone()))
    }
}

impl Address {
    fn greet(&self, multiplex: bool) -> Result<(BufReader<UnixStream>, Welcome)> {
        let stream = connect_socket(&self.socket, self.owner)?;
        // macOS refuses this once the peer has closed, and its refusal may still wait to be read.
        let _ = stream.set_read_timeout(Some(GREETING_PATIENCE));
        let hello = Hello { protocol: VERSION, read_only: self.read_only, multiplex };
        // A refusal can come, and close the socket, before the greeting is written.
        let _ = transport::write(&stream, &transport::encode(&hello)?);
        let mut stream = BufReader::new(stream);
        let welcome = transport::decode(&transport::read_line(&mut stream)?)?;
        let _ = stream.get_ref().set_read_timeout(None);
        Ok((stream, welcome))
    }
}

/// Says nothing to a server that is not run by `owner`: anyone can listen on a path.
pub fn connect_socket(socket: &Path, owner: u32) -> Result<UnixStream> {
    let stream = UnixStream::connect(socket)?;
    let server = peer_uid(&stream)?;
    ensure!(server == owner, "{} is held by uid {server}, not by the ruche's owner", socket.display());
    Ok(stream)
}

#[cfg(target_os = "linux")]
fn peer_uid(stream: &UnixStream) -> Result<u32> {
    use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
    Ok(getsockopt(stream, PeerCredentials)?.uid())
}

#[cfg(target_os = "macos")]
fn peer_uid(stream: &UnixStream) -> Result<u32> {
    Ok(nix::unistd::getpeereid(stream)?.0.as_raw())
}
