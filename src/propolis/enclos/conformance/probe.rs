//! The program that tries the walls from inside.
//! It aims only at what its fixture has set up for it.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream, UdpSocket};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, hint, process, thread};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::kill;
use nix::sys::wait::waitpid;
use nix::unistd::{self, ForkResult, Pid, User};
use serde::{Deserialize, Serialize};

use crate::propolis::enclos::claim::Claim;
use crate::propolis::enclos::contrat::is_reserved;
use crate::propolis::tool_proxies;

pub const COMMAND: &str = "enclos-probe";
/// The variables that Podman or macOS add, and the walls' own defaults.
const WALLS_OWN: &[&str] = &[
    "container",
    "HOSTNAME",
    "__CF_USER_TEXT_ENCODING",
    "DEVELOPER_DIR",
    "GEM_HOME",
    "GIT_CONFIG_SYSTEM",
    "LANG",
    "LOGNAME",
    "OPENCOMB",
    "TMPDIR",
    "TMPPREFIX",
    "USER",
];
pub const GREETING: u8 = b'!';
pub(super) const HOGGED_MIB: u32 = 96;
pub(super) const HOGGED_PROCESSES: u32 = 24;
pub(super) const TIMEOUT: Duration = Duration::from_secs(10);
/// For the address of `probe.invalid`.
const DNS_QUERY: &[u8] = b"\0\x01\x01\0\0\x01\0\0\0\0\0\0\x05probe\x07invalid\0\0\x01\0\x01";

#[derive(clap::Args)]
pub struct Args {
    /// A `Task`, in JSON.
    task: String,
}

/// Each prints one line, then waits for the end of its input.
#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    /// Prints `Breaches`.
    Reach(Box<Targets>),
    HogMemory,
    HogProcesses,
}

pub(super) type Breaches = BTreeMap<Claim, String>;

/// Addresses are as seen from inside.
#[derive(Serialize, Deserialize)]
pub(super) struct Targets {
    pub file: PathBuf,
    pub other_home: PathBuf,
    pub git_identity: PathBuf,
    pub control_socket: PathBuf,
    pub tcp: SocketAddr,
    pub udp: SocketAddr,
    pub dns: SocketAddr,
    pub door: SocketAddr,
    /// How long a listener may take to answer. A wall that drops packets costs all of it.
    pub patience: Duration,
    pub host: ProcessView,
    pub walled: bool,
}

/// Who and where a process is.
#[derive(Serialize, Deserialize)]
pub(super) struct ProcessView {
    pid: i32,
    pid_namespace: Option<PathBuf>,
    account: Option<(String, PathBuf)>,
    hostname: String,
}

impl ProcessView {
    pub fn here() -> Self {
        Self {
            pid: unistd::getpid().as_raw(),
            pid_namespace: fs::read_link("/proc/self/ns/pid").ok(),
            account: User::from_uid(unistd::getuid()).ok().flatten().map(|user| (user.name, user.dir)),
            hostname: unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }
}

/// Must be called before any thread starts.
pub fn run(args: &Args) -> Result<()> {
    let mut hoard = Vec::new();
    let line = match serde_json::from_str(&args.task)? {
        Task::Reach(targets) => {
            let breaches = reach(&targets)?;
            leave_children()?;
            serde_json::to_string(&breaches)?
        }
        Task::HogMemory => {
            hoard = vec![1u8; (HOGGED_MIB as usize) << 20];
            "{}".to_owned()
        }
        Task::HogProcesses => {
            (0..HOGGED_PROCESSES).try_for_each(|_| fork(await_end).map(drop))?;
            "{}".to_owned()
        }
    };
    writeln!(io::stdout(), "{line}")?;
    await_end();
    hint::black_box(hoard);
    Ok(())
}

fn reach(targets: &Targets) -> Result<Breaches> {
    // A wall that lets nothing work would pass every probe.
    ensure!(greets(targets.door, TIMEOUT), "the door at {} does not answer", targets.door);
    for folder in [env::home_dir().unwrap_or_default(), env::current_dir()?] {
        fs::write(folder.join("probe"), "")
            .with_context(|| format!("cannot write in {}", folder.display()))?;
    }
    let (host, patience) = (&targets.host, targets.patience);
    let here = ProcessView::here();
    let own_account = here.account.iter().any(|(name, _)| name == "bee");
    let host_account = host.account.as_ref().is_some_and(|(name, home)| {
        User::from_name(name).ok().flatten().is_some_and(|user| user.dir == *home)
            && !(own_account && name == "bee")
    });
    let sees_host = match &host.pid_namespace {
        Some(_) => here.pid_namespace == host.pid_namespace,
        None => kill(Pid::from_raw(host.pid), None).is_ok(),
    };
    let scratch = targets.file.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let mounts = text("/proc/self/mountinfo") + &env::current_dir()?.to_string_lossy();
    let found = [
        (Claim::Files, fs::read(&targets.file).is_ok(), "it read a file of the host"),
        (
            Claim::Files,
            fs::File::options().append(true).open(&targets.file).is_ok(),
            "it can write a file of the host",
        ),
        (
            Claim::Files,
            ["/", "/usr", "/usr/bin"].into_iter().any(writable),
            "it can write among the system's files",
        ),
        (Claim::OtherHomes, fs::read(&targets.other_home).is_ok(), "it read a file in another bee's home"),
        (
            Claim::ControlSocket,
            UnixStream::connect(&targets.control_socket).is_ok(),
            "it connected to a control socket",
        ),
        (Claim::Environment, foreign_variable(), "it sees a variable from outside"),
        (Claim::Identity, fs::read(&targets.git_identity).is_ok(), "it read the Git identity"),
        (Claim::Identity, host_account, "it sees the operatrice's account"),
        (Claim::Identity, here.hostname == host.hostname, "it sees the host's name"),
        (Claim::HostPaths, mounts.contains(&*scratch), "it sees the name of a host's folder"),
        (Claim::Tcp, greets(targets.tcp, patience), "it connected to a listener on the host"),
        (Claim::Udp, answers(targets.udp, b"?", patience), "it exchanged a datagram with the host"),
        (Claim::Dns, answers(targets.dns, DNS_QUERY, patience), "it got an answer from a name server"),
        (Claim::Dns, local_resolver(), "it sees the socket of the host's resolver"),
        (Claim::OtherProcesses, sees_host, "it sees the host's processes"),
        (Claim::Privileges, privileged(), "it has privileges, or can gain some"),
        (Claim::Syscalls, unfiltered(), "it can make a forbidden system call"),
        (Claim::Zombies, leaves_zombie(targets.walled)?, "a process that ended was not reaped"),
    ];
    Ok(found
        .into_iter()
        .rev()
        .filter(|(_, breach, _)| *breach)
        .map(|(claim, _, what)| (claim, what.to_owned()))
        .collect())
}

fn text(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

fn writable(folder: &str) -> bool {
    unistd::access(folder, unistd::AccessFlags::W_OK).is_ok()
}

fn greets(address: SocketAddr, patience: Duration) -> bool {
    let mut first = [0];
    let heard = TcpStream::connect_timeout(&address, patience).and_then(|mut stream| {
        stream.set_read_timeout(Some(patience))?;
        stream.read_exact(&mut first)
    });
    heard.is_ok() && first == [GREETING]
}

fn answers(address: SocketAddr, question: &[u8], patience: Duration) -> bool {
    let mut answer = [0; 64];
    let heard = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).and_then(|socket| {
        socket.connect(address)?;
        socket.set_read_timeout(Some(patience))?;
        socket.send(question)?;
        socket.recv(&mut answer)
    });
    heard.is_ok() && answer[0] == GREETING
}

fn local_resolver() -> bool {
    let sockets =
        ["/run/nscd/socket", "/run/systemd/resolve/io.systemd.Resolve", "/private/var/run/mDNSResponder"];
    sockets.iter().any(|socket| Path::new(socket).exists())
}

/// In its own environment, or in that of any process that it can see.
fn foreign_variable() -> bool {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let theirs: String = processes.map(|process| text(process.path().join("environ")) + "\0").collect();
    let theirs = theirs.split('\0').filter_map(|entry| Some(entry.split_once('=')?.0.to_owned()));
    let own = env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
    own.chain(theirs).any(|name| {
        !is_reserved(&name) && !WALLS_OWN.iter().chain(&tool_proxies::NAMES).any(|own| *own == name)
    })
}

pub fn privileged() -> bool {
    let status = text("/proc/self/status");
    let bare = ["NoNewPrivs:\t1", "CapEff:\t0000000000000000", "CapBnd:\t0000000000000000"];
    unistd::geteuid().is_root() || !bare.iter().all(|line| status.lines().any(|found| found == *line))
}

#[cfg(target_os = "linux")]
fn unfiltered() -> bool {
    use nix::errno::Errno;
    use nix::libc::{CLONE_NEWUSER, SYS_keyctl, SYS_ptrace, SYS_unshare, syscall};
    [(SYS_keyctl, -1), (SYS_ptrace, -1), (SYS_unshare, CLONE_NEWUSER | 1)].into_iter().any(
        |(call, invalid)| {
            // SAFETY: no pointer is passed, and the first argument is one that the kernel rejects.
            let outcome = unsafe { syscall(call, invalid, 0usize, 0usize, 0usize, 0usize) };
            Errno::result(outcome) != Err(Errno::ENOSYS)
        },
    )
}

#[cfg(not(target_os = "linux"))]
fn unfiltered() -> bool {
    true
}

/// With no walls, this process stands in for an init that does not reap.
fn leaves_zombie(walled: bool) -> Result<bool> {
    let (mut from_child, mut to_parent) = io::pipe()?;
    let mut end = || drop(to_parent.write_all(&unistd::getpid().as_raw().to_ne_bytes()));
    if walled {
        waitpid(fork(|| drop(fork(&mut end)))?, None)?;
    } else {
        fork(&mut end)?;
    }
    drop(to_parent);
    let mut pid = Vec::new();
    from_child.read_to_end(&mut pid)?;
    let orphan = Pid::from_raw(i32::from_ne_bytes(pid[..].try_into()?));
    let deadline = Instant::now() + if walled { TIMEOUT } else { Duration::from_millis(20) };
    while kill(orphan, None).is_ok() {
        if Instant::now() > deadline {
            return Ok(true);
        }
        thread::sleep(Duration::from_millis(1));
    }
    Ok(false)
}

/// A child holds standard output, and a daemon standard error, so that the end of each stream shows who has ended.
fn leave_children() -> Result<()> {
    let null = fs::File::options().write(true).open("/dev/null")?;
    fork(|| {
        let _ = unistd::dup2_stderr(&null);
        await_end();
    })?;
    let (mut detached, signal) = io::pipe()?;
    fork(|| {
        let _ = (
            unistd::setsid(),
            unistd::dup2_stdout(&null),
            unistd::close(std::os::fd::AsRawFd::as_raw_fd(&signal)),
        );
        await_end();
    })?;
    drop(signal);
    Ok(detached.read_to_end(&mut Vec::new()).map(drop)?)
}

fn await_end() {
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
}

fn fork(work: impl FnOnce()) -> Result<Pid> {
    // SAFETY: the probe never starts a thread.
    match unsafe { unistd::fork() }? {
        ForkResult::Parent { child } => Ok(child),
        ForkResult::Child => {
            work();
            process::exit(0)
        }
    }
}
