//! A command as plain data, and the one way that root runs one, as itself or as a user.
//! It never goes through a shell, and never passes on the caller's environment unasked.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, User};

use crate::base::text;
use crate::host::Record;

pub const SYSTEM_PATH: &str = "/usr/sbin:/usr/bin:/sbin:/bin";
const LARGEST_OUTPUT: u64 = 1 << 20;
/// macOS gives a process no more, and asks its directory service about the rest.
const MOST_GROUPS: usize = if cfg!(target_os = "macos") { 16 } else { 65_536 };

/// A system program, wherever the caller's `PATH` points.
pub fn find(program: &str) -> Option<PathBuf> {
    which::which_in(program, Some(SYSTEM_PATH), "/").ok()
}

/// Who a command runs as.
#[derive(Clone, Debug, PartialEq)]
pub struct Login {
    pub name: String,
    pub uid: u32,
    pub gid: u32,
    pub home: PathBuf,
}

impl From<&Record> for Login {
    fn from(record: &Record) -> Self {
        Self { name: record.name.to_string(), uid: record.uid, gid: record.gid, home: record.home.clone() }
    }
}

impl From<User> for Login {
    fn from(user: User) -> Self {
        Self { name: user.name, uid: user.uid.as_raw(), gid: user.gid.as_raw(), home: user.dir }
    }
}

impl Login {
    pub fn of_uid(uid: u32) -> Result<Self> {
        Ok(User::from_uid(uid.into())?.with_context(|| format!("no account has uid {uid}"))?.into())
    }
}

#[derive(Clone, Debug)]
pub struct Cmd {
    words: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    input: String,
    login: Option<Login>,
    time_limit: Duration,
}

pub struct Ran {
    pub pid: u32,
    pub succeeded: bool,
    status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// The last lines of what it said, errors first.
    pub fn summary(&self) -> String {
        let said = if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr };
        let lines: Vec<_> = said.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        if self.status.code().is_none() || (lines.is_empty() && !self.succeeded) {
            return format!("it ended with {}", self.status);
        }
        text::shorten(&lines[lines.len().saturating_sub(6)..].join("; "), 600)
    }
}

impl Cmd {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self {
            words: vec![program.as_ref().to_owned()],
            environment: vec![("PATH".into(), SYSTEM_PATH.into())],
            input: String::new(),
            login: None,
            time_limit: Duration::from_secs(120),
        }
    }

    pub fn arg(self, word: impl AsRef<OsStr>) -> Self {
        self.args([word])
    }

    pub fn args(mut self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.words.extend(words.into_iter().map(|word| word.as_ref().to_owned()));
        self
    }

    pub fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.envs([(name, value)])
    }

    pub fn envs(mut self, pairs: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        let owned = pairs.into_iter().map(|(name, value)| (name.as_ref().into(), value.as_ref().into()));
        self.environment.extend(owned);
        self
    }

    /// Standard input, which is where a secret goes: `ps` shows arguments.
    pub fn input(self, input: impl Into<String>) -> Self {
        Self { input: input.into(), ..self }
    }

    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    pub fn for_user(self, login: impl Into<Login>) -> Self {
        let login = login.into();
        let named = self.env("HOME", &login.home).env("USER", &login.name).env("LOGNAME", &login.name);
        Self { login: Some(login), ..named }
    }

    /// A user's command gets a session of its own, so that it cannot type into root's terminal.
    pub fn detached(&self) -> Result<Command> {
        let mut command = Command::new(&self.words[0]);
        // Root would enter any other folder before it gives up its rights.
        command.args(&self.words[1..]).env_clear().envs(self.environment.clone()).current_dir("/");
        let Some(Login { name, uid, gid, .. }) = self.login.clone() else { return Ok(command) };
        let listed = Self::new("id").args(["-G", "--", &name]).run()?;
        let groups: Vec<libc::gid_t> =
            listed.split_whitespace().flat_map(str::parse).take(MOST_GROUPS).collect();
        // SAFETY: these calls are async-signal-safe, and `groups` was filled before the fork.
        unsafe {
            command.pre_exec(move || {
                Errno::result(libc::setsid())?;
                Errno::result(libc::setgroups(groups.len() as _, groups.as_ptr()))?;
                Errno::result(libc::setgid(gid))?;
                Errno::result(libc::setuid(uid))?;
                libc::umask(0o077);
                Ok(())
            });
        }
        Ok(command)
    }

    /// Standard output, from a command that must succeed.
    pub fn run(&self) -> Result<String> {
        let ran = self.attempt()?;
        ensure!(ran.succeeded, "`{self}` failed: {}", ran.summary());
        Ok(ran.stdout)
    }

    pub fn succeeds(&self) -> bool {
        self.attempt().is_ok_and(|ran| ran.succeeded)
    }

    /// Files stand in for pipes, which a child's own child could hold open for ever.
    pub fn attempt(&self) -> Result<Ran> {
        let (mut stdin, stdout, stderr) =
            (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(self.input.as_bytes())?;
        stdin.rewind()?;
        let mut command = self.detached()?;
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut child = command.spawn().with_context(|| format!("cannot run {}", self.words[0].display()))?;
        let deadline = Instant::now() + self.time_limit;
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if Instant::now() > deadline {
                let _ = killpg(Pid::from_raw(child.id() as i32), Signal::SIGKILL);
                child.kill()?;
                child.wait()?;
                bail!("`{self}` did not end in {} s", self.time_limit.as_secs());
            }
            std::thread::sleep(Duration::from_millis(5));
        };
        let read = |mut file: std::fs::File| -> Result<String> {
            let mut bytes = Vec::new();
            file.rewind()?;
            file.take(LARGEST_OUTPUT).read_to_end(&mut bytes)?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        Ok(Ran {
            pid: child.id(),
            succeeded: status.success(),
            status,
            stdout: read(stdout)?,
            stderr: read(stderr)?,
        })
    }
}

/// For people to read; it leaves out standard input.
impl fmt::Display for Cmd {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let shown = self.words.iter().map(|word| word.to_string_lossy()).map(|word| {
            if word.is_empty() || word.contains(' ') { format!("{word:?}") } else { word.into_owned() }
        });
        out.write_str(&text::one_line(&shown.collect::<Vec<_>>().join(" ")))
    }
}
