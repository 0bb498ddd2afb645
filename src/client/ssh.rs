//! A connection to another host: the person's own `ssh`, which runs `opencomb stdio` there.
//! It forwards no port and no agent, and nothing that the other host says is ever run or taken for a path here.

use std::io::{BufReader, Read};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::transport;
use crate::base::ssh_host::SshHost;
use crate::base::text;
use crate::protocol::Answer;

/// They undo what a person may have set for her interactive logins to the same host.
const OPTIONS: [&str; 5] =
    ["-a", "-x", "-oClearAllForwardings=yes", "-oRemoteCommand=none", "-oServerAliveInterval=15"];
const UNATTENDED: [&str; 2] = ["-oBatchMode=yes", "-oConnectTimeout=10"];
const GREETING_PATIENCE: Duration = Duration::from_secs(30);
/// A connection that ssh shares may keep its standard error open for ever.
const LAST_WORDS: Duration = Duration::from_secs(2);
/// A login's start-up files may print this many lines first.
const MOST_NOISE: usize = 1000;
const LONGEST_COMPLAINT: usize = 16 << 10;

#[derive(Clone, Debug)]
pub struct Remote {
    pub host: SshHost,
    /// As that host names it.
    pub ruche: Option<PathBuf>,
    pub read_only: bool,
    /// ssh may ask on the terminal for a password, or about a new host key.
    pub may_prompt: bool,
}

/// Dropping it ends ssh.
pub struct Ssh {
    pub host: SshHost,
    child: Mutex<Child>,
    stream: UnixStream,
}

impl Remote {
    /// Sends `first`, and reads its answer.
    pub fn open<T: DeserializeOwned>(
        &self,
        first: &impl Serialize,
    ) -> Result<(Ssh, BufReader<UnixStream>, T)> {
        let (stream, far) = UnixStream::pair()?;
        let mut command = self.ssh("-T", "stdio")?;
        if !self.may_prompt {
            command.process_group(0);
            stream.set_read_timeout(Some(GREETING_PATIENCE))?;
        }
        command.stdin(OwnedFd::from(far.try_clone()?)).stdout(OwnedFd::from(far)).stderr(Stdio::piped());
        let mut child = command.spawn().context("cannot run ssh; install OpenSSH's client")?;
        // It holds our copies of the far end, which would hide that ssh has ended.
        drop(command);
        let last_words = listen(child.stderr.take());
        let ssh = Ssh { host: self.host.clone(), child: child.into(), stream: stream.try_clone()? };
        let _ = transport::write(&stream, &transport::encode(first)?);
        let mut stream = BufReader::new(stream);
        let lines = std::iter::from_fn(|| transport::read_line(&mut stream).ok());
        let answer =
            lines.take(MOST_NOISE).find(|line| serde_json::from_str::<Answer<IgnoredAny>>(line).is_ok());
        let answer = transport::decode(&answer.ok_or_else(|| self.explain(&last_words()))?);
        let _ = stream.get_ref().set_read_timeout(None);
        Ok((ssh, stream, answer.with_context(|| format!("on {}", self.host))?))
    }

    /// `terminal` is `-t` or `-T`.
    pub fn ssh(&self, terminal: &str, verb: &str) -> Result<Command> {
        let mut ssh = Command::new("ssh");
        ssh.args(UNATTENDED.iter().filter(|_| !self.may_prompt)).args(OPTIONS);
        ssh.args([terminal, "--", &self.host.to_string()]).args(self.command(verb)?);
        Ok(ssh)
    }

    /// The words that ssh gives to the other host's shell.
    pub fn command(&self, verb: &str) -> Result<Vec<String>> {
        let mut words = vec!["opencomb".to_owned()];
        if let Some(ruche) = &self.ruche {
            words.extend(["--ruche".to_owned(), shlex::try_quote(&ruche.to_string_lossy())?.into_owned()]);
        }
        words.push(verb.to_owned());
        Ok(words)
    }

    fn explain(&self, said: &str) -> Error {
        let (host, version) = (&self.host, env!("CARGO_PKG_VERSION"));
        let last = said.lines().map(str::trim).rfind(|line| !line.is_empty()).unwrap_or("it does not answer");
        let last = text::shorten(last.trim_start_matches("error: "), 300);
        let is_refused = said.contains("runs no command but") && self.ruche.is_none();
        if is_refused || said.contains("unrecognized subcommand") {
            anyhow!("the OpenComb on {host} is too old for --host; upgrade it to {version}")
        } else if last.contains("opencomb") && last.contains("not found") {
            anyhow!(
                "the program is not on the PATH that ssh gets on {host}; install OpenComb there, or link it into /usr/local/bin"
            )
        } else {
            anyhow!("cannot reach OpenComb on {host} ({last}); try `ssh {host}`")
        }
    }
}

/// Keeps ssh's standard error off the screen. The function gives its end, once ssh has had time to say all.
fn listen(stderr: Option<impl Read + Send + 'static>) -> impl Fn() -> String {
    let (said, (is_talking, ended)) = (Arc::new(Mutex::new(Vec::new())), mpsc::channel::<()>());
    let heard = said.clone();
    thread::spawn(move || {
        let (mut stderr, mut buffer, _is_talking) = (stderr?, [0; 1024], is_talking);
        while let Ok(length @ 1..) = stderr.read(&mut buffer) {
            let mut heard = heard.lock();
            heard.extend(&buffer[..length]);
            let excess = heard.len().saturating_sub(LONGEST_COMPLAINT);
            heard.drain(..excess);
        }
        Some(())
    });
    move || {
        let _ = ended.recv_timeout(LAST_WORDS);
        text::from_bytes(said.lock().clone())
    }
}

impl Ssh {
    /// Ends whatever waits on the connection.
    pub fn hang_up(&self) {
        let _ = self.stream.shutdown(Shutdown::Both);
        let mut child = self.child.lock();
        let _ = child.kill().and_then(|()| child.wait());
    }
}

impl Drop for Ssh {
    fn drop(&mut self) {
        self.hang_up();
    }
}
